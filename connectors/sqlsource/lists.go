package sqlsource

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// A builder writes a statement from pieces of another, and numbers its placeholders anew.
type builder struct {
	dialect *syntax.Dialect
	sql     strings.Builder
	params  []schema.Scalar
	// numbered holds the placeholder that each of the other statement's has become, where one can stand in several places.
	numbered map[int]string
}

func (b *builder) bind(value schema.Scalar) (placeholder string) {
	b.params = append(b.params, value)
	if b.dialect.PlaceholderSigns[0] == '$' {
		return "$" + strconv.Itoa(len(b.params))
	}
	return "?"
}

// rebind keeps a placeholder that stands in several places as one, since it has one type and makes expressions equal.
func (b *builder) rebind(token syntax.Token, value schema.Scalar) string {
	if b.dialect.PlaceholderSigns[0] != '$' {
		return b.bind(value)
	}
	if b.numbered == nil {
		b.numbered = map[int]string{}
	}
	old := int(token.Param)
	if b.numbered[old] == "" {
		b.numbered[old] = b.bind(value)
	}
	return b.numbered[old]
}

func checkParamCount(t *syntax.Text, params []schema.Scalar) error {
	if len(params) != t.Params {
		return connectors.Errorf(connectors.InvalidArgument, "The statement takes %d value(s) in params, and got %d.", t.Params, len(params))
	}
	return nil
}

// maxSpreadBytes bounds a statement's lists, each of which is copied for every place in which it stands.
const maxSpreadBytes = 256 << 10

// spreadLists gives each value of a list in params a placeholder of its own, so that the guard and the database see only scalars.
func spreadLists(dialect *syntax.Dialect, sql string, params []schema.Scalar) (string, []schema.Scalar, error) {
	if !slices.ContainsFunc(params, func(value schema.Scalar) bool { return value.Kind == schema.List }) {
		return sql, params, nil
	}
	t, err := dialect.Read(sql)
	if err == nil {
		err = checkParamCount(t, params)
	}
	if err != nil {
		return "", nil, err
	}
	b, copied, size := &builder{dialect: dialect}, 0, 0
	for i, token := range t.Tokens {
		if token.Kind != syntax.ParamToken {
			continue
		}
		value := params[token.Param]
		size += len(value.Text)
		if size > maxSpreadBytes {
			return "", nil, connectors.Errorf(connectors.InvalidArgument, "With lists, params may hold %d KiB. Send the values in several calls.", maxSpreadBytes>>10)
		}
		placeholders, err := b.bindAt(t, i, value)
		if err != nil {
			return "", nil, err
		}
		b.sql.WriteString(t.SQL[copied:token.Start] + placeholders)
		copied = token.End
	}
	return b.sql.String() + t.SQL[copied:], b.params, nil
}

// bindAt returns what stands for a value at token i. Anywhere but in these places, a list would be taken for one text.
func (b *builder) bindAt(t *syntax.Text, i int, value schema.Scalar) (string, error) {
	if value.Kind != schema.List {
		return b.rebind(t.Tokens[i], value), nil
	}
	elements := value.Elements()
	quantified := t.Is(i-1, "(") && t.Is(i-2, "any", "all", "some", "unnest")
	castToArray := t.Is(i+1, ":") && t.Is(t.NameEnd(i+3)+1, "[")
	if b.dialect.ArrayParameters && (quantified || castToArray) {
		return b.bind(arrayLiteral(elements)), nil
	}
	bare := t.Is(i-1, "in")
	enclosed := t.Is(i-2, "in") && t.Is(i-1, "(") && t.Is(i+1, ")")
	if !bare && !enclosed {
		advice := "IN (?)"
		if b.dialect.ArrayParameters {
			advice = "IN ($1), = ANY($1) or $1::int[]"
		}
		return "", connectors.Errorf(connectors.InvalidArgument, "A list in params can only stand as %s. Give JSON as a string.", advice)
	}
	if len(elements) == 0 {
		return "", connectors.Errorf(connectors.InvalidArgument, "The list for IN is empty. Leave the condition out, or give a value.")
	}
	placeholders := make([]string, len(elements))
	for j, element := range elements {
		placeholders[j] = b.bind(element)
	}
	if bare {
		return "(" + strings.Join(placeholders, ", ") + ")", nil
	}
	return strings.Join(placeholders, ", "), nil
}
