package layering

import (
	"os"
	"testing"

	"golang.org/x/tools/go/packages"
)

// Checking types from source takes seconds, where a build for each system would take minutes.
func TestTheBinaryCompilesForOtherSystems(t *testing.T) {
	for _, system := range []string{"darwin", "windows"} {
		t.Run(system, func(t *testing.T) {
			config := &packages.Config{
				Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedSyntax | packages.NeedTypes,
				Env:  append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"),
			}
			loaded, err := packages.Load(config, "../../cmd/mcpolyglot")
			if err != nil || len(loaded) != 1 {
				t.Fatalf("loaded %d packages: %v", len(loaded), err)
			}
			for p := range packages.Postorder(loaded) {
				for _, fault := range p.Errors {
					t.Error(fault)
				}
			}
		})
	}
}
