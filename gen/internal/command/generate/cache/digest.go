package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sync/errgroup"
)

func (c *Cache) digest(found contents) (string, error) {
	// The tool is a hundred times the size of the rest. A checksum tells its
	// builds apart, and is fast on every processor.
	tool := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	var toolSize int64
	var group errgroup.Group
	group.Go(func() (err error) {
		toolSize, err = feed(tool, c.tool, make([]byte, 256<<10))
		return err
	})

	sum, buffer := sha256.New(), make([]byte, 64<<10)
	group.Go(func() error {
		for _, name := range found.files {
			size, err := feed(sum, name, buffer)
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
				size = -1
			} else if err != nil {
				return err
			}
			_, _ = fmt.Fprintf(sum, "\n%q %d\n", name, size)
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return "", err
	}
	env, err := c.goEnv()
	if err != nil {
		return "", err
	}
	// Messages name files by their way from the working directory.
	workingDir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	_, _ = fmt.Fprintf(sum, "%d %d %q %q %q\n", toolSize, tool.Sum32(), found.names, env, workingDir)
	return hex.EncodeToString(sum.Sum(nil)), nil
}

func feed(h hash.Hash, name string, buffer []byte) (int64, error) {
	f, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	// As a plain Reader, because File.WriteTo would allocate a buffer of its own.
	return io.CopyBuffer(h, struct{ io.Reader }{f}, buffer)
}
