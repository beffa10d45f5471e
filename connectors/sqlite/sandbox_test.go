package sqlite

import (
	"io"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

// BenchmarkIsolation compares what the sandbox adds to a statement with the least that a worker process would.
func BenchmarkIsolation(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	b.Run("sandbox", func(b *testing.B) {
		folder := b.TempDir()
		must(Create(filepath.Join(folder, "a.db"), "CREATE TABLE t (id int)"))
		config, err := schema.LoadBytes(filepath.Join(folder, "a.yaml"), []byte("sources: {db: {kind: sqlite, url: a.db}}"), schema.Options{})
		must(err)
		s, err := newSandbox(b.Context(), config.Sources[0])
		must(err)
		defer s.Close()
		for b.Loop() {
			must(s.run(b.Context(), func() error { return nil }))
		}
	})
	b.Run("round trip to a process", func(b *testing.B) {
		echo := exec.Command("cat")
		in, _ := echo.StdinPipe()
		out, _ := echo.StdoutPipe()
		must(echo.Start())
		defer echo.Wait()
		defer in.Close()
		message := make([]byte, 100)
		for b.Loop() {
			in.Write(message)
			_, err := io.ReadFull(out, message)
			must(err)
		}
	})
}
