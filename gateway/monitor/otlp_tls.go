package monitor

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
)

// clientFromEnvironment trusts the CA, and shows the certificate, that OpenTelemetry's variables name.
func clientFromEnvironment() (*http.Client, error) {
	config := new(tls.Config)
	if path := setting("CERTIFICATE"); path != "" {
		authority, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("the OTLP certificate cannot be read: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authority) {
			return nil, fmt.Errorf("the OTLP certificate %s is no PEM file", path)
		}
	}
	if certificate, key := setting("CLIENT_CERTIFICATE"), setting("CLIENT_KEY"); certificate != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("the OTLP client certificate and key cannot be read: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = config
	return &http.Client{Transport: transport}, nil
}
