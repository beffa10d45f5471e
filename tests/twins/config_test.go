package twins

import (
	"github.com/mcpolyglot/mcpolyglot/tests/e2e"
	"github.com/mcpolyglot/mcpolyglot/tests/testdb"
)

type policy struct {
	Tables           map[string]string   `json:"tables,omitempty"`
	DenyColumns      []string            `json:"denyColumns,omitempty"`
	MaskColumns      []string            `json:"maskColumns,omitempty"`
	Masks            map[string][]string `json:"masks,omitempty"`
	RowFilters       map[string]string   `json:"rowFilters,omitempty"`
	MaxWritesPerCall int                 `json:"maxWritesPerCall,omitempty"`
}

// object is a part of a config file.
type object = map[string]any

// timeoutMs ends a statement that runs long on a poisoned value. No other comes near it.
const timeoutMs = 15_000

// openConfig serves a database with no policy.
func openConfig(db *testdb.DB) (config, source object) {
	source = object{
		"kind": db.Engine.Kind, "url": db.URL,
		"scopes": []string{"schema:read", "tables:read", "tables:write", "query:raw"},
		"limits": object{"rowCap": 10_000, "maxBytes": 8 << 20, "timeoutMs": timeoutMs},
	}
	return object{
		"sources":   object{"db": source},
		"rateLimit": object{"defaultPerMinute": 10_000_000},
		"audit":     object{"console": false},
	}, source
}

// config serves a twin to three agents: the one under test, another tenant of its role, and one with the source's policy.
// Each agent's token is its name.
func (w *world) config(db *testdb.DB) object {
	under := func(layer int) object { return object{"db": object{"policy": w.layers[layer]}} }
	token := func(name string) []object { return []object{{"hash": e2e.Hash(name)}} }

	config, source := openConfig(db)
	source["policy"] = w.layers[sourceLayer]
	source["pool"] = object{"shared": w.seed%2 == 0}
	if !*basic {
		config["security"] = object{"key": securityKey}
	}
	config["guardrails"] = w.layers[guardrailsLayer]
	config["roles"] = object{"staff": object{"sources": under(roleLayer)}}
	config["agents"] = object{
		"subject":   object{"tokens": token("subject"), "attributes": object{"tenant": 1}, "role": "staff", "sources": under(agentLayer)},
		"neighbour": object{"tokens": token("neighbour"), "attributes": object{"tenant": 2}, "role": "staff"},
		"owner":     object{"tokens": token("owner"), "attributes": object{"tenant": 2}, "sources": object{"db": object{}}},
	}
	return config
}
