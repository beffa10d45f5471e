package tsimport

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"runtime/metrics"
	"slices"
	"strconv"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"

	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/draft"
	"github.com/mcpolyglot/mcpolyglot/schema/lazy"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

const (
	timeLimit   = 5 * time.Second
	memoryLimit = 512 << 20
	stackLimit  = 2000
	bundleName  = "bundle.js"
)

var (
	//go:embed language.js
	languageJS string
	//go:embed node.js
	nodeJS string
)

// run is one execution of a script.
type run struct {
	path    string // as messages show it
	bundle  *bundle
	code    *file.File
	vm      *goja.Runtime
	tracker *literalTracker

	module    *goja.Object // the script's exports
	failure   error        // the first thing that could not be translated
	notes     []schema.Problem
	filesRead []fileRead
}

type fileRead struct{ path, text string }

// evaluate runs the script within its limits, and returns what it exports.
func (r *run) evaluate() (*draft.Node, error) {
	type outcome struct {
		config *draft.Node
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() {
			if p := recover(); p != nil {
				o.err = r.explain(fmt.Errorf("%v", p))
				if err, ok := p.(error); ok {
					o.err = r.explain(err)
				}
			}
			done <- o
		}()
		if o.config, o.err = r.execute(); o.err != nil || r.failure != nil {
			o.err = r.explain(o.err)
		}
	}()

	heapAtStart, deadline := heapBytes(), time.Now().Add(timeLimit)
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case o := <-done:
			return o.config, o.err
		case <-tick.C:
		}
		var exceeded string
		switch {
		case time.Now().After(deadline):
			exceeded = fmt.Sprintf("the script ran past its time limit of %v", timeLimit)
		case heapBytes() > heapAtStart+memoryLimit:
			exceeded = fmt.Sprintf("the script went past its memory limit of %d MiB", memoryLimit>>20)
		default:
			continue
		}
		r.vm.Interrupt(exceeded)
		select {
		case o := <-done:
			return o.config, o.err
		case <-time.After(time.Second): // a built-in, such as a regex, does not notice the interrupt
			return nil, errorAt(policy.Origin{File: r.path}, "%s", exceeded)
		}
	}
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func (r *run) execute() (*draft.Node, error) {
	tree, err := parser.ParseFile(nil, bundleName, r.bundle.code, 0, parser.WithDisableSourceMaps)
	if list, ok := errors.AsType[parser.ErrorList](err); ok {
		at := list[0].File.Position(list[0].Offset)
		return nil, errorAt(r.orScript(r.bundle.origin(at.Line, at.Column)), "%s", list[0].Message)
	} else if err != nil {
		return nil, err
	}
	r.code = tree.File
	r.tracker = &literalTracker{instrument(tree), map[*goja.Object]literalSite{}, map[int][]*goja.Object{}}
	program, err := goja.CompileAST(tree, false)
	if err != nil {
		return nil, err
	}
	if err := r.prepare(); err != nil {
		return nil, err
	}
	result, err := r.vm.RunProgram(program)
	if err != nil {
		return nil, err
	}
	switch promise := result.Export().(*goja.Promise); promise.State() {
	case goja.PromiseStateRejected:
		return nil, r.thrown(promise.Result())
	case goja.PromiseStatePending:
		return nil, errors.New("the script waits for something that never happens")
	}
	var config *draft.Node
	if thrown := r.vm.Try(func() { config, err = r.exported() }); thrown != nil {
		return nil, r.thrown(thrown.Value())
	}
	return config, err
}

func (r *run) prepare() error {
	r.vm.SetMaxCallStackSize(stackLimit)
	r.vm.SetParserOptions(parser.WithDisableSourceMaps)
	r.vm.SetTimeSource(func() time.Time {
		r.note("The script reads the clock. The translation keeps what it gave today; for a token, use expires.")
		return time.Now()
	})
	host, err := r.host()
	if err != nil {
		return err
	}
	for _, source := range []string{languageJS, nodeJS} {
		value, err := r.vm.RunString(source)
		if err != nil {
			return err
		}
		setUp, _ := goja.AssertFunction(value)
		if _, err := setUp(goja.Undefined(), host); err != nil {
			return err
		}
	}
	return nil
}

// fail stops the script at its present line, in a way that it cannot catch.
func (r *run) fail(format string, args ...any) {
	if r.failure == nil {
		r.failure = errorAt(r.place(r.vm.CaptureCallStack(0, nil)), format, args...)
	}
	r.vm.Interrupt("failed")
	panic(r.vm.NewGoError(r.failure))
}

func (r *run) note(format string, args ...any) {
	note := schema.Problem{Origin: r.place(r.vm.CaptureCallStack(0, nil)), Message: fmt.Sprintf(format, args...)}
	if !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// place returns the innermost line of the author's on a stack.
func (r *run) place(stack []goja.StackFrame) policy.Origin {
	for _, frame := range stack {
		if at := frame.Position(); at.Filename == bundleName {
			if origin := r.bundle.origin(at.Line, at.Column); origin.File != "" {
				return origin
			}
		}
	}
	return policy.Origin{File: r.path}
}

func (r *run) origin(at file.Idx) policy.Origin {
	if at == 0 {
		return policy.Origin{}
	}
	position := r.code.Position(int(at) - r.code.Base())
	return r.bundle.origin(position.Line, position.Column)
}

func (r *run) orScript(at policy.Origin) policy.Origin {
	if at.File == "" {
		at.File = r.path
	}
	return at
}

var stackLine = lazy.Regexp(regexp.QuoteMeta(bundleName) + `:(\d+):(\d+)`)

// thrown describes a value that the script threw.
func (r *run) thrown(value goja.Value) error {
	if object, ok := value.(*goja.Object); ok && object.Get("stack") != nil {
		for _, frame := range stackLine().FindAllStringSubmatch(object.Get("stack").String(), -1) {
			line, _ := strconv.Atoi(frame[1])
			column, _ := strconv.Atoi(frame[2])
			if at := r.bundle.origin(line, column); at.File != "" {
				return errorAt(at, "%s", value)
			}
		}
	}
	return errors.New(value.String())
}

// explain gives an error of the interpreter's a place in the script.
func (r *run) explain(err error) error {
	if r.failure != nil {
		return r.failure
	}
	if _, ok := errors.AsType[schema.Problems](err); ok {
		return err
	}
	if interrupt, ok := errors.AsType[*goja.InterruptedError](err); ok {
		return errorAt(r.place(interrupt.Stack()), "%v", interrupt.Value())
	}
	if overflow, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		return errorAt(r.place(overflow.Stack()), "the script's calls nest more than %d deep", stackLimit)
	}
	return errorAt(policy.Origin{File: r.path}, "%v", err)
}
