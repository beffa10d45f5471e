package sqlsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard"
	"github.com/mcpolyglot/mcpolyglot/connectors/guard/syntax"
	"github.com/mcpolyglot/mcpolyglot/schema"
)

// namedQuery is a statement from the config, served as a tool. It passes the same guard as free SQL.
type namedQuery struct {
	*schema.Query
	statements []namedStatement
}

type namedStatement struct {
	template   *syntax.Template
	expectRows *int64
	// sample has one placeholder for each :name, and for each id that the statement uses.
	sample      *guard.Parsed
	sampleTypes []ParamType
}

func readNamedQuery(q *schema.Query, dialect *syntax.Dialect) (*namedQuery, error) {
	named := &namedQuery{Query: q}
	for i, written := range q.Statements {
		err := named.add(written, dialect)
		if err == nil {
			continue
		}
		where := fmt.Sprintf("query %q", q.Name)
		if q.Listed {
			where += fmt.Sprintf(", statement %d", i+1)
		}
		if coded, ok := errors.AsType[*connectors.Error](err); ok {
			return nil, fmt.Errorf("%s: %s", where, coded.Message)
		}
		return nil, fmt.Errorf("%s %w", where, err)
	}
	return named, nil
}

func (q *namedQuery) add(written schema.QueryStatement, dialect *syntax.Dialect) error {
	template, err := dialect.ReadTemplate(written.SQL)
	if err != nil {
		return err
	}
	s := namedStatement{template: template, expectRows: written.ExpectRows}
	for _, p := range template.Placeholders {
		if q.param(p.Name) == nil {
			return fmt.Errorf("uses :%s; declare it under params", p.Name)
		}
		s.sampleTypes = append(s.sampleTypes, declaredType(q.param(p.Name), p, schema.Scalar{}))
	}
	sql := template.Fill(func(syntax.Placeholder) int { return 1 })
	if len(q.statements) > 0 {
		derived, _, err := bindIDs(dialect, sql, len(q.statements), func(i int) string { return q.statements[i].sample.Verb() })
		if err != nil {
			return err
		}
		sql = derived.SQL
		_, s.sampleTypes = valuesFor(derived, nil, s.sampleTypes)
	}
	if s.sample, err = guard.Read(dialect, sql); err != nil {
		return err
	}
	if s.sample.Verb() == "select" && (len(q.Statements) > 1 || s.expectRows != nil) {
		return errors.New("is a SELECT; a list holds writes, which commit together, and RETURNING gives their rows")
	}
	q.statements = append(q.statements, s)
	return nil
}

func (q *namedQuery) param(name string) *schema.QueryParam {
	if i := slices.IndexFunc(q.Params, func(p schema.QueryParam) bool { return p.Name == name }); i >= 0 {
		return &q.Params[i]
	}
	return nil
}

func (q *namedQuery) writes() bool { return q.statements[0].sample.Verb() != "select" }

var formats = map[string]string{"date": "A date: 2027-01-31.", "timestamp": "A time: 2027-01-31T09:30:00, with a zone if it has one."}

func toolParam(p *schema.QueryParam) connectors.Param {
	types := map[string]connectors.Type{"integer": connectors.Integer, "number": connectors.Number, "boolean": connectors.Boolean}
	param := connectors.Param{Name: p.Name, Type: types[p.Type], Required: !p.HasDefault, Min: p.Min, Max: p.Max, Enum: p.Enum,
		Description: strings.TrimSpace(p.Description + " " + formats[p.Type])}
	var defaults []string
	for _, value := range p.Default {
		defaults = append(defaults, string(connectors.JSONOf(value)))
	}
	text := strings.Join(defaults, ",")
	if p.List {
		param.Type, param.Items, text = connectors.Array, param.Type, "["+text+"]"
	}
	if p.HasDefault && !slices.Equal(defaults, []string{"null"}) {
		param.Default = jsontext.Value(text)
	}
	return param
}

func (s *session) namedTool(q *namedQuery) *connectors.Tool {
	tool := &connectors.Tool{Verb: q.Name, Description: cmp.Or(q.Description, "Run the query "+q.Name+"."), Scopes: schema.TablesRead}
	for i, p := range q.Params {
		if p.Attribute == "" {
			tool.Params = append(tool.Params, toolParam(&q.Params[i]))
		}
	}
	if q.writes() {
		tool.Scopes, tool.Writes = schema.TablesWrite, true
		tool.Destructive = slices.ContainsFunc(q.statements, func(s namedStatement) bool { return !s.sample.OnlyAdds() })
		taken := func(p connectors.Param) bool { return q.param(p.Name) != nil }
		tool.Params = append(tool.Params, slices.DeleteFunc(writeParams(s.grant.Policy), taken)...)
	}
	tool.Usable = func(ctx context.Context) bool {
		for _, j := range s.sampleJobs(q) {
			// While the database is away the policy cannot be applied, and the call will say so.
			if code := connectors.CodeOf(j.check(ctx)); strings.HasPrefix(code, "forbidden.") || code == connectors.NotFound {
				return false
			}
		}
		return !q.writes() || s.grant.Policy.MayWrite()
	}
	tool.Run = func(ctx context.Context, call *connectors.Call) error { return s.runNamed(ctx, q, call) }
	return tool
}

func (s *session) runNamed(ctx context.Context, q *namedQuery, call *connectors.Call) error {
	statements, err := s.bindNamed(q, call)
	if err != nil {
		return err
	}
	if !q.writes() {
		j, err := s.newJob(call, statements[0].sql, statements[0].params)
		if err != nil {
			return err
		}
		j.types = statements[0].types
		return j.read(ctx, s.grant.RowCap(), theRows)
	}
	t := s.newTransaction(call, q.Listed)
	for i, statement := range statements {
		if err := t.add(statement); err != nil {
			return t.blame(i, err)
		}
	}
	return t.write(ctx, writeOptionsOf(call.Args, func(name string) bool { return q.param(name) != nil }))
}

// sampleJobs are the query's statements with no values, to be judged or prepared.
func (s *session) sampleJobs(q *namedQuery) (jobs []*job) {
	for _, statement := range q.statements {
		jobs = append(jobs, &job{session: s, call: &connectors.Call{}, request: guard.Request{Parsed: statement.sample, Unbound: true}, types: statement.sampleTypes})
	}
	return jobs
}

func (s *session) bindNamed(q *namedQuery, call *connectors.Call) ([]written, error) {
	values := map[string][]schema.Scalar{}
	for i, p := range q.Params {
		var err error
		if values[p.Name], err = valuesOf(&q.Params[i], call, s.driver.Dialect); err != nil {
			return nil, err
		}
	}
	statements := make([]written, len(q.statements))
	for i, statement := range q.statements {
		var err error
		if statements[i], err = q.fill(statement, values); err != nil {
			return nil, err
		}
	}
	return statements, nil
}

func (q *namedQuery) fill(statement namedStatement, values map[string][]schema.Scalar) (written, error) {
	var params []schema.Scalar
	var types []ParamType
	var empty string
	sql := statement.template.Fill(func(p syntax.Placeholder) int {
		declared, given := q.param(p.Name), values[p.Name]
		if declared.List && p.Array {
			given = []schema.Scalar{arrayLiteral(given)}
		} else if p.Tested && len(given) != 1 {
			given = []schema.Scalar{textOf("")} // a list that is not null
		}
		if len(given) == 0 {
			empty = p.Name
		}
		for _, value := range given {
			params, types = append(params, value), append(types, declaredType(declared, p, value))
		}
		return len(given)
	})
	if empty != "" {
		return written{}, connectors.Errorf(connectors.InvalidArgument, "The argument %q must hold at least one value.", empty)
	}
	return written{sql: sql, params: params, types: types, expectRows: statement.expectRows, named: true}, nil
}

// attributeFor gives an attribute the form that a parameter takes, where it can have it.
func attributeFor(p *schema.QueryParam, value schema.Scalar) schema.Scalar {
	elements := value.Elements()
	for i := range elements {
		if p.Type == "string" {
			elements[i].Kind = schema.String
		}
	}
	if p.List || value.Kind == schema.List {
		return schema.ListOf(elements)
	}
	return elements[0]
}

// valuesOf returns a parameter's value, or the elements of a list. An attribute passes the same checks as an argument.
func valuesOf(p *schema.QueryParam, call *connectors.Call, dialect *syntax.Dialect) ([]schema.Scalar, error) {
	args := call.Args
	if p.Attribute != "" {
		value, ok := call.Attributes[p.Attribute]
		if !ok {
			return nil, connectors.Errorf(connectors.ForbiddenPolicy, "This tool needs the attribute %q, which this caller does not have.", p.Attribute)
		}
		value = attributeFor(p, value)
		var err error
		if args, err = connectors.ParseArgs([]connectors.Param{toolParam(p)}, fmt.Appendf(nil, "{%s:%s}", connectors.JSONOf(textOf(p.Name)), connectors.JSONOf(value))); err != nil {
			return nil, connectors.Errorf(connectors.ForbiddenPolicy, "The attribute %q is not a valid %s for this tool.", p.Attribute, p.Type)
		}
	}
	if args.JSON(p.Name) == nil {
		return []schema.Scalar{{}}, nil
	}
	values := args.Scalars(p.Name)
	for i := 0; formats[p.Type] != "" && i < len(values); i++ {
		at, _, ok := parseTime(p.Type, values[i].Text)
		if !ok {
			return nil, connectors.Errorf(connectors.InvalidArgument, "The argument %q is not valid. %s", p.Name, formats[p.Type])
		}
		// Where times are text, the database's own functions write them in this way.
		if p.Type == "timestamp" && dialect.TimesAreText {
			values[i].Text = at.UTC().Format(time.DateTime + ".999999999")
		}
	}
	return values, nil
}

func parseTime(kind, text string) (at time.Time, zoned, ok bool) {
	layouts := []string{time.DateOnly}
	if kind == "timestamp" {
		layouts = append(layouts, "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", time.RFC3339, time.DateTime+"Z07:00")
	}
	for _, layout := range layouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at, strings.Contains(layout, "Z"), true
		}
	}
	return at, false, false
}

// declaredType gives a value the type that the same literal would have.
func declaredType(p *schema.QueryParam, at syntax.Placeholder, value schema.Scalar) ParamType {
	switch {
	case at.Tested:
		return Text
	case at.Array:
		return Inferred
	case p.Type == "integer":
		if _, err := strconv.ParseInt(cmp.Or(value.Text, "0"), 10, 32); err == nil {
			return Int32
		} else if _, err := strconv.ParseInt(value.Text, 10, 64); err == nil {
			return Int64
		}
		return Numeric
	case p.Type == "timestamp":
		if _, zoned, _ := parseTime(p.Type, value.Text); zoned {
			return ZonedTimestamp
		}
	}
	return map[string]ParamType{"number": Numeric, "boolean": Boolean, "date": Date, "timestamp": Timestamp}[p.Type]
}

// arrayLiteral writes a list as one Postgres array.
func arrayLiteral(values []schema.Scalar) schema.Scalar {
	if len(values) == 1 && values[0].Kind == schema.Null {
		return values[0]
	}
	elements := make([]string, len(values))
	for i, value := range values {
		elements[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value.Text) + `"`
	}
	return textOf("{" + strings.Join(elements, ",") + "}")
}

func textOf(text string) schema.Scalar { return schema.Scalar{Kind: schema.String, Text: text} }
