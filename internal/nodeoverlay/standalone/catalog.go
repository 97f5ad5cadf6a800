package standalone

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/catalogindex"
	"github.com/crdsmith/crdsmith/overlay"
	"github.com/crdsmith/crdsmith/overlay/catalog"
	"github.com/crdsmith/crdsmith/overlay/controller"
)

// pollInterval is how often the file is looked at. Polling also sees the
// symlink swap by which a kubelet updates a mounted ConfigMap.
const pollInterval = time.Second

// catalogFile serves the last good content of a catalog file.
type catalogFile struct {
	path  string
	seen  os.FileInfo
	index atomic.Pointer[catalogindex.Index]
}

var errNotCovered = errors.New("the catalog was made for other pools, so conflicts in this one are unknown; " +
	"export the catalog again")

// types still serves a pool that the catalog does not cover, if there are types that every pool gets.
func (f *catalogFile) types(ctx context.Context, pool controller.Pool) ([]*overlay.Type, error) {
	index := f.index.Load()
	types := index.Types(pool.Name)
	if index.Covers(pool.Name) {
		return types, nil
	}
	if len(types) == 0 {
		return nil, errNotCovered
	}
	log.FromContext(ctx).Error(errNotCovered, "Judging by some of a pool's types", "NodePool", pool.Name)
	return types, nil
}

// reload reads the file if it differs from the one last tried, and reports whether the catalog changed.
func (f *catalogFile) reload() (bool, error) {
	info, err := os.Stat(f.path)
	if err != nil {
		return false, err
	}
	sameFile := f.seen != nil && os.SameFile(f.seen, info)
	if sameFile && f.seen.Size() == info.Size() && f.seen.ModTime().Equal(info.ModTime()) {
		return false, nil
	}
	f.seen = info
	file, err := catalog.ReadFile(f.path)
	if err != nil {
		return false, err
	}
	f.index.Store(catalogindex.New(file))
	return true, nil
}

// follow calls changed after each good reload, until ctx ends.
func (f *catalogFile) follow(ctx context.Context, changed func()) {
	if !f.seen.Mode().IsRegular() {
		return // a pipe can be read only once
	}
	logger := log.Log.WithValues("catalog", f.path)
	var failure string
	ticks := time.Tick(pollInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		reloaded, err := f.reload()
		if reloaded {
			failure = ""
			logger.Info("Read the catalog again")
			changed()
		} else if err != nil && err.Error() != failure {
			failure = err.Error()
			logger.Error(err, "Keeping the last good catalog")
		}
	}
}
