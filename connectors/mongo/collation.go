package mongo

import (
	"regexp"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// keepCollation makes t's row filters mean what they do when it is read alone. The server compares every
// string of a pipeline by the collation of the collection that it starts on, where "acme" may equal "ACME".
func (t *target) keepCollation(first *collection) error {
	if t.collation == first.collation {
		return nil
	}
	for _, clause := range t.filter {
		if value, isText := clause.Value.(string); isText && t.collation == "" && !strings.HasPrefix(clause.Key, "$") {
			// A pattern knows no collation.
			t.filter = append(t.filter, bson.E{Key: clause.Key, Value: bson.Regex{Pattern: `^` + regexp.QuoteMeta(value) + `\z`}})
		} else if holdsText(clause) {
			return refuse("%q cannot be joined from %q, whose other collation would change the meaning of its row filter. Start the pipeline on %[1]q.", t.name, first.name)
		}
	}
	return nil
}

func holdsText(clause bson.E) (holds bool) {
	walk(bson.D{clause}, func(_ string, value any) {
		_, isText := value.(string)
		holds = holds || isText
	})
	return holds
}
