package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/mcpolyglot/mcpolyglot/gateway/auth"
)

type tokenCmd struct {
	Create tokenCreateCmd `cmd:"" help:"Make a token for an agent, and print it with its hash."`
	Hash   tokenHashCmd   `cmd:"" help:"Print the hash of the token on stdin."`
}

type tokenCreateCmd struct {
	Agent    string `arg:"" name:"agent-id" help:"The agent that will use the token."`
	Approver bool   `help:"Make it for the approver of that id instead."`
}

func (c *tokenCreateCmd) Run() error {
	if !regexp.MustCompile(`^[A-Za-z0-9._-]+$`).MatchString(c.Agent) {
		return fmt.Errorf("%q is no agent id: use letters, digits, '.', '_' and '-'", c.Agent)
	}
	token, holder := auth.NewAgentToken(), "agent"
	if c.Approver {
		holder = "approver"
	}
	_, err := fmt.Printf(`token (shown only now; give it to the %[5]s): %[1]s
sha256: %[2]s

%[5]ss:
  %[3]q:
    tokens:
      - {hash: %[2]q, label: %[4]q}
`, token, auth.Hash(token), c.Agent, time.Now().UTC().Format(time.DateOnly), holder)
	return err
}

type tokenHashCmd struct{}

func (*tokenHashCmd) Run() error {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	token, hadNewline := strings.CutSuffix(string(input), "\n")
	if hadNewline {
		token = strings.TrimSuffix(token, "\r")
	}
	if token == "" {
		return errors.New("stdin is empty: pipe the token in")
	}
	_, err = fmt.Println(auth.Hash(token))
	return err
}
