package monitor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// collector posts spans as OTLP over HTTP. OpenTelemetry's own client links gRPC,
// which costs every process 3 MB of memory, traced or not.
type collector struct {
	url    string
	header http.Header
	client *http.Client
}

// collectorFromEnvironment returns nil unless OpenTelemetry's standard variables name one.
func collectorFromEnvironment() (*collector, error) {
	c := &collector{url: os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), header: http.Header{"Content-Type": {"application/x-protobuf"}}}
	if base := os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"); c.url == "" && base != "" {
		c.url = strings.TrimSuffix(base, "/") + "/v1/traces"
	}
	if c.url == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return nil, nil
	}
	if address, err := url.Parse(c.url); err != nil || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the OTLP endpoint must be an http or https URL")
	}
	if setting("PROTOCOL") == "grpc" {
		return nil, errors.New("OTLP over gRPC is not supported; use the collector's HTTP port, usually 4318")
	}
	for pair := range strings.SplitSeq(setting("HEADERS"), ",") {
		if name, encoded, ok := strings.Cut(pair, "="); ok {
			value, err := url.PathUnescape(encoded)
			if err != nil {
				return nil, errors.New("the values of the OTLP headers must be percent-encoded")
			}
			c.header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	var err error
	if c.client, err = clientFromEnvironment(); err != nil {
		return nil, err
	}
	return c, nil
}

func setting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

func (*collector) Start(context.Context) error { return nil }
func (*collector) Stop(context.Context) error  { return nil }

func (c *collector) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans}) // the same bytes as an export request
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = c.header
	response, err := c.client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a key
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the collector answered %s", response.Status)
	}
	return nil
}
