package transport

import (
	"crypto/tls"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// newTLSConfig reads the files again as connections come, at most once a second, so a renewal needs no restart.
func newTLSConfig(files schema.TLS, log zerolog.Logger) (*tls.Config, error) {
	first, err := tls.LoadX509KeyPair(files.CertFile, files.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("transport.tls: %w", err)
	}
	var mu sync.Mutex
	certificate, loaded := &first, time.Now()
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(loaded) > time.Second {
			loaded = time.Now()
			if renewed, err := tls.LoadX509KeyPair(files.CertFile, files.KeyFile); err == nil {
				certificate = &renewed
			} else {
				log.Warn().Err(err).Msg("http.certificate_kept")
			}
		}
		return certificate, nil
	}}, nil
}
