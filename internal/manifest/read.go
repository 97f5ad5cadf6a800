package manifest

import (
	"bufio"
	"compress/gzip"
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
	tooLarge := fmt.Errorf("%s: %w: the limit is %s", name, ErrTooLarge, sizeText(limit))
	if fileSize(r) > limit {
		return nil, tooLarge
	}
	limited := &io.LimitedReader{R: r, N: limit + 1}
	data, err := io.ReadAll(asText(limited))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if limited.N == 0 {
		return nil, tooLarge
	}
	return data, nil
}

// asText decodes r as kubectl decodes a file, and ends each line with \n.
func asText(r io.Reader) io.Reader {
	// YAML takes a lone CR for a line break, but the splitter of documents does not, and would lose all but the first.
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(unicode.UTF8.NewDecoder()), &lineEnds{}))
}

// lineEnds turns CR and CRLF into LF.
type lineEnds struct{ afterCR bool }

func (l *lineEnds) Reset() { l.afterCR = false }

func (l *lineEnds) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	for i, b := range src {
		if written == len(dst) {
			return written, i, transform.ErrShortDst
		}
		endsCRLF := l.afterCR && b == '\n'
		l.afterCR = b == '\r'
		if l.afterCR {
			b = '\n'
		}
		if !endsCRLF {
			dst[written] = b
			written++
		}
	}
	return written, len(src), nil
}

// ReadUnpacked is ReadText for an input that may be gzipped. The limit holds for what it unpacks to.
func ReadUnpacked(name string, r io.Reader, limit int64) ([]byte, error) {
	const gzipMagic = "\x1f\x8b"
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if string(start) != gzipMagic {
		return ReadText(name, buffered, limit)
	}
	unpacked, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, fmt.Errorf("reading %s, unpacked: %w", name, err)
	}
	return ReadText(name+", unpacked", unpacked, limit)
}

// fileSize returns the size of r if it is a regular file, and otherwise 0.
func fileSize(r io.Reader) int64 {
	f, isFile := r.(fs.File)
	if !isFile {
		return 0
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}

func sizeText(size int64) string {
	if size < MiB {
		return fmt.Sprintf("%d KiB", size>>10)
	}
	return fmt.Sprintf("%d MiB", size/MiB)
}

// ReadTextFile is ReadText for the file at path.
func ReadTextFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return ReadText(path, f, limit)
}

// ReadFile returns the objects in a file of at most MaxSize bytes.
func ReadFile(path string) ([]Object, error) {
	data, err := ReadTextFile(path, MaxSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}
