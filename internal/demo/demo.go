// Package demo makes a sample shop and a config that serves it to two agents.
package demo

import (
	_ "embed"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors/sqlite"
	"github.com/mcpolyglot/mcpolyglot/gateway/auth"
)

var (
	//go:embed shop.sql
	script string
	//go:embed mcpolyglot.yaml
	config string
)

// Shop is a demo on disk.
type Shop struct {
	Config                                   string // its path
	AnalystToken, SupportToken, ManagerToken string
}

// Create fills a new temporary folder.
func Create() (*Shop, error) {
	dir, err := os.MkdirTemp("", "mcpolyglot-demo-")
	if err != nil {
		return nil, err
	}
	shop := &Shop{filepath.Join(dir, "mcpolyglot.yaml"), auth.NewAgentToken(), auth.NewAgentToken(), auth.NewAgentToken()}
	if err := sqlite.Create(filepath.Join(dir, "shop.db"), script); err != nil {
		return nil, err
	}
	text := strings.NewReplacer("<analyst>", auth.Hash(shop.AnalystToken), "<support>", auth.Hash(shop.SupportToken),
		"<manager>", auth.Hash(shop.ManagerToken)).Replace(config)
	return shop, os.WriteFile(shop.Config, []byte(text), 0o600)
}
