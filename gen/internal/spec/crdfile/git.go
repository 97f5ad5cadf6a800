package crdfile

import (
	"bytes"
	"context"
	"fmt"

	"github.com/crdsmith/crdsmith/gen/internal/spec/gitref"
	"github.com/crdsmith/crdsmith/internal/manifest"
)

// ReadAnywhere is Read for a name that may also be git:REF:PATH.
func ReadAnywhere(ctx context.Context, name string) (*Set, error) {
	ref, isGit, err := gitref.Parse(name)
	if err != nil {
		return nil, err
	}
	if !isGit {
		return Read(name)
	}
	files, inFolder, err := ref.Files(ctx, manifest.HasExtension)
	if err != nil {
		return nil, err
	}
	return collect(name, files, inFolder, func(f gitref.File) ([]manifest.Object, error) {
		if f.Size > manifest.MaxSize {
			const limit = manifest.MaxSize / manifest.MiB
			return nil, fmt.Errorf("%s: %w: the limit is %d MiB", f, manifest.ErrTooLarge, limit)
		}
		data, err := f.Read(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f, err)
		}
		if data, err = manifest.ReadText(f.String(), bytes.NewReader(data), manifest.MaxSize); err != nil {
			return nil, err
		}
		return manifest.Parse(f.String(), data)
	})
}
