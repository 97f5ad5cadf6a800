package probe

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/crdsmith/crdsmith/internal/process/interrupt"
)

// keptBinaries is how many probes the cache holds.
const keptBinaries = 24

// borrow returns a path of this run's own to build at, and the path at which to keep the result.
// The first starts as a link to the second, so go build skips linking if nothing has changed,
// and no run replaces a binary that another is using.
func borrow(key string) (binary, cached string, err error) {
	root, err := os.UserCacheDir()
	dir := filepath.Join(root, "crdsmith", "probe")
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		scratch, err := os.CreateTemp("", "crdsmith-probe-*.exe")
		if err != nil {
			return "", "", err
		}
		return scratch.Name(), "", scratch.Close()
	}
	cached = filepath.Join(dir, fmt.Sprintf("%.8x.bin", sha256.Sum256([]byte(key))))
	binary = filepath.Join(dir, rand.Text()+".exe")
	interrupt.RemoveAtExit(binary)
	_ = os.Link(cached, binary) // without it the probe is linked afresh
	return binary, cached, nil
}

// keep moves binary into the cache and drops the entries that were used longest ago.
// A failure costs only a later link, so none is reported.
func keep(binary, cached string) {
	defer func() { _ = os.Remove(binary) }()
	if cached == "" || os.Rename(binary, cached) != nil {
		return
	}
	dir := filepath.Dir(cached)
	entries, _ := os.ReadDir(dir)
	var kept []os.FileInfo
	for _, entry := range entries {
		info, err := entry.Info()
		switch {
		case err != nil:
		case filepath.Ext(info.Name()) == ".bin":
			kept = append(kept, info)
		case time.Since(info.ModTime()) > 24*time.Hour: // left by a run that was killed
			_ = os.Remove(filepath.Join(dir, info.Name()))
		}
	}
	slices.SortFunc(kept, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range kept[min(len(kept), keptBinaries):] {
		_ = os.Remove(filepath.Join(dir, info.Name()))
	}
}
