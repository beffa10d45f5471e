package starter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const maxSpecBytes = 64 << 20

// firstServer returns the first server that an OpenAPI document names, or "" if that is no whole URL.
func firstServer(ctx context.Context, spec string) (string, error) {
	data, err := readSpec(ctx, spec)
	if err != nil {
		return "", err
	}
	var document struct {
		Servers []struct {
			URL       string
			Variables map[string]struct{ Default string }
		}
	}
	if err := yaml.Unmarshal(data, &document); err != nil {
		return "", errors.New("the OpenAPI document's servers cannot be read")
	}
	server := "/"
	if len(document.Servers) > 0 {
		server = document.Servers[0].URL
		for name, variable := range document.Servers[0].Variables {
			server = strings.ReplaceAll(server, "{"+name+"}", variable.Default)
		}
	}
	base := &url.URL{}
	if strings.Contains(spec, "://") {
		base, _ = url.Parse(spec) // it has just been fetched
	}
	// The document must not get to name a secret reference, which the config would then resolve.
	u, err := base.Parse(server)
	if err != nil || u.Host == "" || strings.Contains(server, "{") {
		return "", nil
	}
	u.User, u.RawQuery = nil, ""
	return strings.TrimSuffix(u.String(), "/"), nil
}

func readSpec(ctx context.Context, spec string) ([]byte, error) {
	if !strings.Contains(spec, "://") {
		return os.ReadFile(spec)
	}
	client := http.Client{Timeout: 30 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, spec, nil)
	var response *http.Response
	if err == nil {
		response, err = client.Do(request)
	}
	if err != nil {
		return nil, fmt.Errorf("the OpenAPI document cannot be fetched: %w", errors.Unwrap(err)) // the outer error quotes the URL
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the OpenAPI document cannot be fetched: %s", response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxSpecBytes))
}
