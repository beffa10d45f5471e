package allowance

import (
	"math/rand/v2"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpolyglot/mcpolyglot/gateway/state"
)

func TestNoHourHoldsMoreThanTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	synctest.Test(t, func(t *testing.T) {
		file := state.NewFile(func() (string, error) { return path, nil })
		defer file.Close()
		a := Allowance{Records: file, Caller: "bot", Limit: 20}
		kept := map[time.Time]int64{}
		within := func(span time.Duration) (rows int64) {
			for at, n := range kept {
				if time.Since(at) <= span {
					rows += n
				}
			}
			return rows
		}
		random := rand.New(rand.NewPCG(1, 2))
		for range 500 {
			time.Sleep(time.Duration(1+random.IntN(600)) * time.Second)
			rows := 1 + random.Int64N(8)
			covered, _ := a.Covers(rows)
			receipt, err := a.Spend(rows)
			switch {
			case err != nil || covered != (receipt != nil):
				t.Fatalf("covered is %v, and spending gave %v, %v", covered, receipt, err)
			case receipt == nil && within(counted)+rows <= a.Limit:
				t.Fatalf("%d rows were refused after %d", rows, within(counted))
			case receipt == nil:
			case within(time.Hour)+rows > a.Limit:
				t.Fatalf("%d rows passed after %d", rows, within(time.Hour))
			case random.IntN(4) == 0:
				if err := receipt.Refund(); err != nil {
					t.Fatal(err)
				}
			default:
				kept[time.Now()] = rows
			}
		}
	})
}
