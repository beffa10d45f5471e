package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A table prints its heading before its first row, and each row as it is measured.
type table struct {
	heading string
	columns []string
	begun   bool
}

func (t *table) row(cells ...string) {
	if !t.begun {
		t.begun = true
		fmt.Printf("\n%s\n\n| %s |\n|%s\n", t.heading, strings.Join(t.columns, " | "), strings.Repeat("---|", len(t.columns)))
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}

var figureColumns = []string{"calls/s", "CPU µs a call", "p99 ms", "peak MB", "reply bytes"}

func (f figures) cells() []string {
	return []string{number(f.callsPerSecond), number(f.cpu.Seconds() * 1e6), milliseconds(f.p99), number(float64(f.peakMemory) / (1 << 20)), number(float64(f.replyBytes))}
}

func milliseconds(d time.Duration) string { return number(d.Seconds() * 1000) }

// number shows small values with decimals and large ones with commas.
func number(x float64) string {
	switch {
	case x < 10:
		return strconv.FormatFloat(x, 'f', 2, 64)
	case math.Round(x) < 1000:
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	digits := strconv.FormatFloat(x, 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func ratio(x float64) string { return fmt.Sprintf("%.2f×", x) }

func geometricMean(xs []float64) float64 {
	sum := 0.0
	for _, x := range xs {
		sum += math.Log(x)
	}
	return math.Exp(sum / float64(len(xs)))
}
