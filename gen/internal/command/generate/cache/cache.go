// Package cache lets generate return at once when a run would change nothing.
//
// It stores no output. After a run it records which files mattered, as the go
// command reports them, and one digest of their content and of `go env`. The next
// run repeats the digest without listing packages. A cache that cannot be read or
// written only costs time.
package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
)

// Result is what a run leaves for the next one to repeat.
type Result struct {
	// Outputs are the generated files, as slash-separated paths from the project.
	Outputs  []string
	Warnings report.List
	// Advice is what the run told the user to do next.
	Advice []string
}

type entry struct {
	Inputs inputs
	Digest string
	Result Result
}

// Cache is the record of one project.
type Cache struct {
	dir, file string
	// goDir is where the go command runs.
	goDir  string
	opened time.Time
	tool   string
	// goEnv waits for the go command, which runs while the files are read.
	goEnv func() (goEnv, error)
}

// Open returns the cache of the project in the absolute folder dir. Call it
// before reading any source, so that Store can tell what changed meanwhile.
func Open(ctx context.Context, dir string, goCommand gobuild.Context) (*Cache, error) {
	store, storeErr := os.UserCacheDir()
	tool, toolErr := os.Executable()
	if err := errors.Join(storeErr, toolErr); err != nil {
		return nil, err
	}
	name := sha256.Sum256([]byte(dir))
	file := filepath.Join(store, "crdsmith", "generate", hex.EncodeToString(name[:16])+".json")
	c := &Cache{dir: dir, goDir: goCommand.Dir, file: file, opened: time.Now(), tool: tool}
	c.goEnv = sync.OnceValues(func() (goEnv, error) { return readGoEnv(ctx, goCommand) })
	go func() { _, _ = c.goEnv() }()
	return c, nil
}

// Lookup returns the last run's result, if its inputs and outputs are as it left them.
func (c *Cache) Lookup() (Result, bool) {
	var e entry
	data, err := os.ReadFile(c.file)
	if err != nil || json.Unmarshal(data, &e) != nil {
		return Result{}, false
	}
	digest, err := c.digest(c.contentsOf(e.Inputs, e.Result.Outputs))
	return e.Result, err == nil && digest == e.Digest
}

// ErrEdited means that an input changed during the run, which may have read its old content.
var ErrEdited = errors.New("an input changed while generate ran")

// Store records a run whose outputs are now on disk.
func (c *Cache) Store(sources Sources, result Result) error {
	env, err := c.goEnv()
	if err != nil {
		return err
	}
	in, err := c.inputsOf(sources, env)
	if err != nil {
		return err
	}
	found := c.contentsOf(in, result.Outputs)
	digest, err := c.digest(found)
	if err != nil {
		return err
	}
	if c.edited(in, found.files, result.Outputs) {
		return ErrEdited
	}
	data, err := json.Marshal(entry{Inputs: in, Digest: digest, Result: result})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.file), 0o755); err != nil {
		return err
	}
	// Half an entry is not JSON, and so a miss.
	return os.WriteFile(c.file, data, 0o644)
}

// edited is the only use of modification times: they can withhold an entry, but never vouch for one.
func (c *Cache) edited(in inputs, files, outputs []string) bool {
	// An output may be an input too, and by another name, through a link.
	var written []os.FileInfo
	for _, name := range outputs {
		info, err := os.Stat(c.abs(name))
		if err != nil {
			return true
		}
		written = append(written, info)
	}
	now := time.Now()
	for _, name := range append(files, c.tool) {
		info, err := os.Stat(name)
		if err != nil || !info.ModTime().After(c.opened) || info.ModTime().After(now) {
			continue
		}
		if !slices.ContainsFunc(written, func(output os.FileInfo) bool { return os.SameFile(info, output) }) {
			return true
		}
	}
	return slices.ContainsFunc(in.loaded, func(name string) bool {
		_, err := os.Stat(name)
		return err != nil
	})
}

func (c *Cache) abs(output string) string { return filepath.Join(c.dir, filepath.FromSlash(output)) }
