package starter

import "testing"

func TestNoPasswordIsKept(t *testing.T) {
	t.Setenv("HOST", "db")
	for address, want := range map[string]string{
		"postgres://app:x@db/shop":             "${env:DATABASE_URL}",
		"postgres://app:p@ss/w#rd@db/shop":     "${env:DATABASE_URL}",
		"postgres://db/shop?password=x":        "${env:DATABASE_URL}",
		"mysql://app:x@${env:HOST}/shop":       "${env:DATABASE_URL}",
		"mysql://app:${env:HOST}@db/shop":      "mysql://app:${env:HOST}@db/shop",
		"postgres://app@db:5432/shop":          "postgres://app@db:5432/shop",
		"https://api.example/spec.json?key=x1": "${env:SPEC_URL}",
	} {
		if target, err := NewTarget(address, "."); err != nil || target.kept() != want {
			t.Errorf("%s: want %s, got %+v, %v", address, want, target, err)
		}
	}
}
