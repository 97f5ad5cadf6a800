package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MiB is the unit of size limits.
const MiB = 1 << 20

// MaxSize is the usual limit on a file of manifests.
const MaxSize = 32 * MiB

// ErrTooLarge means that an input is past its limit.
var ErrTooLarge = errors.New("input is too large")

// ReadText returns the input called name as UTF-8, decoded as kubectl decodes
// a file. A regular file of more than limit bytes is refused unread.
func ReadText(name string, r io.Reader, limit int64) ([]byte, error) {
	tooLarge := fmt.Errorf("%s: %w: the limit is %d MiB", name, ErrTooLarge, limit/MiB)
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > limit {
			return nil, tooLarge
		}
	}
	limited := &io.LimitedReader{R: r, N: limit + 1}
	data, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if limited.N == 0 {
		return nil, tooLarge
	}
	// YAML takes a lone CR for a line break, but the splitter of documents does not, and would lose all but the first.
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")), nil
}

// ReadFile returns the objects in a file of at most MaxSize bytes.
func ReadFile(path string) ([]Object, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	data, err := ReadText(path, f, MaxSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}
