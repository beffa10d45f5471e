package gateway

import (
	"fmt"

	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/mongo"
	"github.com/mcpolyglot/mcpolyglot/connectors/mysql"
	"github.com/mcpolyglot/mcpolyglot/connectors/openapi"
	"github.com/mcpolyglot/mcpolyglot/connectors/postgres"
	"github.com/mcpolyglot/mcpolyglot/connectors/sqlite"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// NewConnector makes the connector for a source's kind. It does no I/O.
func NewConnector(src *schema.Source, log zerolog.Logger) (connectors.Connector, error) {
	switch src.Kind {
	case schema.Postgres:
		return postgres.New(src, log)
	case schema.MySQL, schema.MariaDB:
		return mysql.New(src, log)
	case schema.SQLite:
		return sqlite.New(src, log)
	case schema.Mongo:
		return mongo.New(src, log)
	case schema.OpenAPI:
		return openapi.New(src, log)
	}
	return nil, fmt.Errorf("there is no connector for the kind %q", src.Kind)
}
