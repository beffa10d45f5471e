package review

import (
	"fmt"
	"slices"
	"testing"
)

func TestManyGainsOfOneCallerMakeOneSentence(t *testing.T) {
	changes := Changes{{Agent: "ann", Gain: "write", Name: "w"}}
	for i := range 12 {
		changes = append(changes, Change{Agent: "ann", Gain: "read", Name: fmt.Sprint(i)})
	}
	want := []string{"agent ann can now write w.", "agent ann can now read 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 and 2 more."}
	if got := changes.gains(func(name string) string { return name }); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
