package auth

import (
	"net/http"
	"testing"
)

type recorder struct{ reached bool }

func (r *recorder) RoundTrip(*http.Request) (*http.Response, error) {
	r.reached = true
	return new(http.Response), nil
}

func TestKeysAreNotReadInTheClearOverAPublicNetwork(t *testing.T) {
	for address, allowed := range map[string]bool{
		"https://login.example.com/keys": true,
		"http://127.0.0.1:8080/keys":     true,
		"http://keycloak.auth.svc/keys":  true,
		"http://login.example.com/keys":  false,
		"HTTP://192.0.2.1/keys":          false,
	} {
		request, _ := http.NewRequest(http.MethodGet, address, nil)
		next := new(recorder)
		protectedTransport{next}.RoundTrip(request)
		if next.reached != allowed {
			t.Errorf("%s: sent is %t", address, next.reached)
		}
	}
}
