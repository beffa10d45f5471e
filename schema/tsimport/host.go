package tsimport

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/dop251/goja"
)

// host returns all that language.js and node.js can reach outside the interpreter.
func (r *run) host() (*goja.Object, error) {
	host := r.vm.NewObject()
	for name, value := range map[string]any{
		"env":         r.vm.NewDynamicObject(environment{r}),
		"isReference": func(v goja.Value) bool { return asReference(v) != nil },
		"isNumeric":   func(v goja.Value) bool { return asReference(v).numeric },
		"sameText":    func(a, b goja.Value) bool { return asReference(a).text == asReference(b).text },
		"known":       r.known,
		"or":          r.or,
		"concat":      r.concat,
		"toNumber":    r.toNumber,
		"literal":     r.tracker.record,
		"spread":      r.tracker.spread,
		"fail":        func(message string) { r.fail("%s", message) },
		"note":        func(message string) { r.note("%s", message) },
		"done":        func(module *goja.Object) { r.module = module },

		"platform":   strings.Replace(runtime.GOOS, "windows", "win32", 1),
		"separator":  string(filepath.Separator),
		"cwd":        os.Getwd,
		"join":       filepath.Join,
		"dirname":    filepath.Dir,
		"basename":   filepath.Base,
		"extname":    filepath.Ext,
		"isAbsolute": filepath.IsAbs,
		"fileURL":    fileURL,
		"filePath":   filePath,
		"parseURL":   parseURL,
		"readFile":   r.readFile,
		"readDir":    readDir,
		"exists":     r.exists,
		"digest":     digest,
	} {
		if err := host.Set(name, value); err != nil {
			return nil, err
		}
	}
	return host, r.vm.Set("$host", host)
}

func (r *run) readFile(path string) (string, error) {
	data, err := readFile(path)
	if err != nil {
		return "", err
	}
	if text := strings.TrimSpace(string(data)); text != "" {
		r.filesRead = append(r.filesRead, fileRead{path, text})
	}
	return string(data), nil
}

func (r *run) exists(path string) bool {
	r.note("The script asks whether %s exists. The translation keeps today's answer.", shownPath(path))
	_, err := os.Stat(path)
	return err == nil
}

func readDir(path string) ([]string, error) {
	entries, err := os.ReadDir(path)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func filePath(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "file" {
		return "", fmt.Errorf("fileURLToPath needs a file: URL")
	}
	if drive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(drive) != "" {
		return filepath.FromSlash(drive), nil
	}
	return filepath.FromSlash(u.Path), nil
}

func parseURL(text, base string) (map[string]string, error) {
	u, err := url.Parse(base)
	if err == nil {
		u, err = u.Parse(text)
	}
	if err != nil || u.Scheme == "" {
		return nil, fmt.Errorf("invalid URL") // the text may hold a password
	}
	user, password, _ := strings.Cut(u.User.String(), ":")
	parts := map[string]string{
		"protocol": u.Scheme + ":",
		"username": user,
		"password": password,
		"hostname": strings.TrimSuffix(u.Host, ":"+u.Port()),
		"port":     u.Port(),
		"pathname": u.EscapedPath(),
		"search":   "",
		"hash":     "",
	}
	if u.RawQuery != "" {
		parts["search"] = "?" + u.RawQuery
	}
	if u.Fragment != "" {
		parts["hash"] = "#" + u.EscapedFragment()
	}
	return parts, nil
}

func digest(algorithm, text, encoding string) (string, error) {
	if algorithm != "sha256" || encoding != "hex" {
		return "", fmt.Errorf("only createHash('sha256') with digest('hex') is available")
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:]), nil
}
