package syntax

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

// Refusal makes a forbidden.policy error.
func Refusal(format string, args ...any) *connectors.Error {
	return connectors.Errorf(connectors.ForbiddenPolicy, format, args...)
}

const unreadable = "Could not parse the statement"

// Unreadable reports a fault at a byte offset of the caller's own text.
func Unreadable(sql string, offset int, problem string) error {
	return Refusal(unreadable+" %s: %s.", Locate(sql, offset), problem)
}

// Locate describes a byte offset of sql by its line, its column and the text that follows.
func Locate(sql string, offset int) string {
	offset = min(max(offset, 0), len(sql))
	before := sql[:offset]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	place := fmt.Sprintf("at line %d, column %d", strings.Count(before, "\n")+1, column)
	if rest, _, _ := strings.Cut(sql[offset:], "\n"); rest != "" {
		return fmt.Sprintf("%s, near %.30q", place, rest)
	}
	return place + ", the end"
}

// Abort stops a dialect's conversion, or the judging, from any depth. Judge returns err.
func Abort(err error) { panic(aborted{err}) }

type aborted struct{ err error }

// Catch, when deferred, turns an Abort into an error.
func Catch(err *error) {
	if r := recover(); r != nil {
		a, ok := r.(aborted)
		if !ok {
			panic(r)
		}
		*err = a.err
	}
}

// Unsupported aborts on syntax that the guard cannot prove safe.
func Unsupported(what, instead string) {
	Abort(Refusal("%s is always blocked. %s", what, instead))
}

// UnknownNode aborts on a node of the grammar that the guard does not know.
func UnknownNode(node any) {
	name := fmt.Sprintf("%T", node)
	unknownSyntax(name[strings.LastIndexAny(name, "._")+1:])
}

func unknownSyntax(name string) {
	Unsupported("This syntax ("+name+")", "Write it with plain expressions and functions.")
}

// RefuseInto aborts on a SELECT that stores its rows.
func RefuseInto() {
	Unsupported("SELECT … INTO", "Leave INTO out to get the rows in the reply.")
}

// RefuseLocks aborts on FOR UPDATE and its like.
func RefuseLocks() {
	Abort(connectors.Errorf(connectors.ForbiddenReadOnly, "Locking rows is not possible: each call is its own transaction. Leave out FOR UPDATE or FOR SHARE."))
}

// RefuseReplace aborts on REPLACE, which deletes rows that the statement does not name.
func RefuseReplace() {
	Unsupported("REPLACE", "It deletes the rows that it conflicts with. Use INSERT, UPDATE or an upsert.")
}

// checkVerb refuses other kinds of statement before they are parsed, and names the tool for those typed by habit.
func (t *Text) checkVerb() error {
	if t.At(0) == "(" || t.Is(0, "select", "with", "values", "table", "insert", "update", "delete", "replace") {
		return nil
	}
	verb := strings.ToLower(t.At(0))
	advice := "Only SELECT, INSERT, UPDATE and DELETE can run."
	switch {
	case verb == "explain":
		advice = "Give the statement to the explain tool, without the word EXPLAIN."
	case verb == "show" || verb == "describe" || verb == "desc" || verb == "pragma":
		advice = SchemaAdvice
	case verb == "merge":
		advice = "Use INSERT … ON CONFLICT, or UPDATE … FROM."
	case !statementVerbs[verb]:
		return Unreadable(t.SQL, t.Tokens[0].Start, "a statement starts with SELECT, WITH, INSERT, UPDATE or DELETE")
	}
	return Refusal("%s statements are always blocked. %s", strings.ToUpper(verb), advice)
}

// SchemaAdvice names the tools that stand in for the system tables.
const SchemaAdvice = "Use the list_tables, describe_table and search_schema tools to read the schema."

var statementVerbs = Set(`abort alter analyze attach begin binlog cache call change check checkpoint checksum clone close
	cluster comment commit copy create deallocate declare detach discard do drop end execute fetch flush grant handler help
	import install kill listen load lock move notify optimize prepare purge reassign refresh reindex release rename repair reset
	restart revoke rollback savepoint security set shutdown signal start stop truncate uninstall unlisten unlock use vacuum xa`)

// DidYouMean returns a sentence that suggests names, or nothing.
func DidYouMean(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " Did you mean " + strings.Join(names, " or ") + "?"
}

// Must returns v, or aborts with err.
func Must[T any](v T, err error) T {
	if err != nil {
		Abort(err)
	}
	return v
}

// The input and output functions of these types look names up in the catalog, hidden ones too.
var lookupTypes = Set("regclass regtype regproc regprocedure regoper regoperator regnamespace regrole regcollation aclitem")

// RefuseLookupType aborts on a type whose values are names from the catalog.
func RefuseLookupType(name string) {
	if lookupTypes[strings.TrimPrefix(name, "_")] {
		Unsupported("The type "+name, "Use the describe_table tool to read the schema.")
	}
}

// VerbOf returns the kind of a statement that was refused, or nothing if the text is not one readable statement.
func (d *Dialect) VerbOf(sql, refusal string) string {
	t, err := d.Read(sql)
	if err != nil || strings.HasPrefix(refusal, unreadable) {
		return ""
	}
	if !t.Is(0, "with", "(") {
		return strings.ToLower(t.At(0))
	}
	if verb := t.Find(0, "select", "insert", "update", "delete", "merge"); verb < len(t.Tokens) {
		return strings.ToLower(t.At(verb))
	}
	return Select
}

// IsUnreadable reports whether a statement was refused because it could not be parsed.
func IsUnreadable(err error) bool {
	refusal, ok := errors.AsType[*connectors.Error](err)
	return ok && strings.HasPrefix(refusal.Message, unreadable)
}
