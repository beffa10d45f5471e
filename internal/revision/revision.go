// Package revision gives the files of a config as they were at a git revision.
package revision

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Checkout is a temporary copy of a repository's configs at one revision. The repository itself is left untouched.
type Checkout struct {
	top     string // of the repository's work tree
	scratch string
}

// Open checks out ref from the repository that holds the first of a config's paths.
func Open(ctx context.Context, ref string, paths []string) (*Checkout, error) {
	top, err := git{ctx: ctx, dir: folderOf(paths[0])}.run(nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	c := &Checkout{top: realPath(strings.TrimSuffix(top, "\n"))}
	repository := git{ctx: ctx, dir: c.top}
	commit, err := repository.run(nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("git has no revision %q in %s; a shallow clone must fetch it first, as with fetch-depth: 0", ref, c.top)
	}
	if c.scratch, err = os.MkdirTemp("", "mcpolyglot-"); err != nil {
		return nil, err
	}
	if err := c.fill(repository, strings.TrimSpace(commit), paths); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close removes the copy.
func (c *Checkout) Close() { os.RemoveAll(c.scratch) }

func (c *Checkout) root() string { return filepath.Join(c.scratch, "tree") }

var (
	dataExtensions   = []string{".cue", ".yaml", ".yml", ".json", ".lock"}
	scriptExtensions = []string{".ts", ".mts", ".js", ".mjs", ".cjs"}
)

func hasExtension(name string, extensions []string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// fill writes every file that a config could import or link to. It goes through an index of its own, and not
// through git archive, so that export-ignore hides nothing and filters such as git-crypt apply.
func (c *Checkout) fill(repository git, commit string, paths []string) error {
	repository.index = filepath.Join(c.scratch, "index")
	if _, err := repository.run(nil, "read-tree", commit); err != nil {
		return err
	}
	listing, err := repository.run(nil, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	// A repository may hold many thousands of scripts, which only a config that is one can import.
	needsScripts := slices.ContainsFunc(paths, func(p string) bool { return hasExtension(p, scriptExtensions) })
	var wanted, scripts []byte
	for entry := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		facts, name, _ := strings.Cut(entry, "\t")
		isLink := strings.HasPrefix(facts, "120000")
		if hasExtension(name, scriptExtensions) {
			scripts = append(scripts, name+"\x00"...)
			needsScripts = needsScripts || strings.HasPrefix(strings.ToLower(path.Base(name)), "mcpolyglot.config.")
		} else if isLink || hasExtension(name, dataExtensions) {
			wanted = append(wanted, name+"\x00"...)
		}
	}
	if needsScripts {
		wanted = append(wanted, scripts...)
	}
	_, err = repository.run(wanted, "checkout-index", "--stdin", "-z", "--prefix="+filepath.ToSlash(c.root())+"/")
	return err
}

// counterpart returns the copy of a path. One outside the repository has no history, and so stands for itself.
func (c *Checkout) counterpart(name string) string {
	absolute, _ := filepath.Abs(name)
	// A link inside the repository is part of its history, so links are followed only as far as its top.
	for folder := absolute; ; folder = filepath.Dir(folder) {
		if realPath(folder) == c.top {
			return filepath.Join(c.root(), strings.TrimPrefix(absolute, folder))
		}
		if folder == filepath.Dir(folder) {
			break
		}
	}
	if inside, err := filepath.Rel(c.top, realPath(absolute)); err == nil && filepath.IsLocal(inside) {
		return filepath.Join(c.root(), inside)
	}
	return absolute
}

// Within runs do in the copy of the working directory, so that relative paths and messages read as they do in the work tree.
func (c *Checkout) Within(do func() error) error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	there := c.counterpart(here)
	if err := errors.Join(os.MkdirAll(there, 0o700), os.Chdir(there)); err != nil {
		return err
	}
	return errors.Join(do(), os.Chdir(here))
}

// Existing returns the paths that the revision has, spelt for use inside Within. It is called outside it.
func (c *Checkout) Existing(paths []string) []string {
	var existing []string
	for _, name := range paths {
		copied := c.counterpart(name)
		if _, err := os.Lstat(copied); err != nil {
			continue
		}
		if filepath.Join(c.counterpart("."), name) == copied {
			copied = name
		}
		existing = append(existing, copied)
	}
	return existing
}

func folderOf(name string) string {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return name
	}
	return filepath.Dir(name)
}

func realPath(name string) string {
	if real, err := filepath.EvalSymlinks(name); err == nil {
		return real
	}
	return name
}

type git struct {
	ctx   context.Context
	dir   string
	index string // empty for the repository's own
}

func (g git) run(input []byte, args ...string) (string, error) {
	// A split index would write its shared part into the repository.
	command := exec.CommandContext(g.ctx, "git", append([]string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"}, args...)...)
	command.Dir, command.Stdin = g.dir, bytes.NewReader(input)
	if g.index != "" {
		command.Env = append(command.Environ(), "GIT_INDEX_FILE="+g.index)
	}
	var complaint strings.Builder
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return string(output), nil
}
