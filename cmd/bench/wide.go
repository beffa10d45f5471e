package main

import (
	"fmt"
	"slices"
)

// A feature is one use of the gateway, measured at a size and at ten times that size.
type feature struct {
	name     string
	small    int
	unit     string // what the size counts
	httpOnly bool
	prepare  func(b *bench, size int) (server, workload, error)
}

// features lists what the wide suite measures.
func features() []feature {
	return slices.Concat(sqlFeatures(), fleetFeatures, mongoFeatures, apiFeatures)
}

var scales = []int{1, 10}

func measureFeatures(b *bench) error {
	out := table{
		heading: "## Each feature, small and ten times larger",
		columns: slices.Concat([]string{"cell", "size"}, figureColumns, []string{"first result ms", "CPU growth"}),
	}
	for _, f := range features() {
		transports := slices.DeleteFunc([]bool{false, true}, func(overHTTP bool) bool {
			return f.httpOnly && !overHTTP || !b.wants(f.name+"/"+transportName(overHTTP))
		})
		if len(transports) == 0 {
			continue
		}
		small := map[bool]figures{}
		for _, scale := range scales {
			size := f.small * scale
			s, w, err := f.prepare(b, size)
			if !b.succeeded(f.name, err) {
				break
			}
			for _, overHTTP := range transports {
				cell := f.name + "/" + transportName(overHTTP)
				got, err := s.measure(w, overHTTP, b.Duration)
				if !b.succeeded(cell, err) {
					continue
				}
				growth := ""
				if before, ok := small[overHTTP]; ok {
					growth = ratio(got.cpu.Seconds() / before.cpu.Seconds())
				}
				small[overHTTP] = got
				out.row(slices.Concat([]string{cell, fmt.Sprint(size, " ", f.unit)}, got.cells(), []string{milliseconds(got.firstResult), growth})...)
			}
		}
	}
	return nil
}
