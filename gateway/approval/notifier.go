package approval

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors/contain"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

const (
	postTimeout = 3 * time.Second
	tries       = 3
)

// Notifier tells a chat channel of new requests. A request waits whether or not its message arrives.
type Notifier struct {
	Log     zerolog.Logger
	posting sync.WaitGroup
}

// slackText escapes the three characters with which text could mention people or pose as a link.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// message holds only names from the config, and no data: no statement, value or row, nor the caller's subject.
func message(server string, request *Summary) string {
	asker := "A caller"
	if request.Agent != "" {
		asker = "Agent " + request.Agent
	}
	return slackText.Replace(fmt.Sprintf("%s asks for approval of a write to %s on %s. Rows: %d. Expires: %s.\n"+
		"Review it on the gateway's /approvals page, or with `mcpolyglot approvals show %s`.",
		asker, request.Source, server, request.Rows, request.Expires.Format(time.RFC3339), request.ID))
}

// Post returns at once. With no URL it does nothing.
func (n *Notifier) Post(url schema.Secret, server string, request *Summary) {
	if url.Reveal() == "" {
		return
	}
	body, _ := json.Marshal(struct {
		Text string `json:"text"`
	}{message(server, request)})
	n.posting.Go(contain.Func(func() {
		status := 0
		for try := range tries {
			time.Sleep(time.Duration(try) * time.Second) // Slack takes one message a second
			status = post(url, body)
			if status != 0 && status != http.StatusTooManyRequests && status < 500 {
				break
			}
		}
		if status/100 != 2 {
			n.Log.Error().Str("approvalId", request.ID).Int("status", status).Msg("approval.webhook_failed")
		}
	}))
}

// post follows no redirect. It returns 0 when no answer came, and no error, which would quote the URL.
func post(url schema.Secret, body []byte) (status int) {
	ctx, cancel := context.WithTimeout(context.Background(), postTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url.Reveal(), bytes.NewReader(body))
	if err != nil {
		return 0
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

// Wait returns when every message has been posted or given up.
func (n *Notifier) Wait() { n.posting.Wait() }
