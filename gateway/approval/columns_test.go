package approval

import (
	"reflect"
	"strings"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/connectors"
)

func TestAWideTableShowsItsChangedColumnsFirst(t *testing.T) {
	cells := strings.Fields
	change := connectors.Change{Columns: cells("id a b c mail total"), Rows: []connectors.RowChange{
		{Before: cells("1 a b c x 5"), After: cells("1 a b c x 6"), Veiled: []int{4}},
		{After: cells("2 d e f y 7")},
	}}
	want := connectors.Change{Columns: cells("id mail total a b c"), Rows: []connectors.RowChange{
		{Before: cells("1 x 5 a b c"), After: cells("1 x 6 a b c"), Veiled: []int{1}},
		{After: cells("2 y 7 d e f")},
	}}
	bringChangesForward(&change)
	if !reflect.DeepEqual(change, want) {
		t.Errorf("got %v", change)
	}
}
