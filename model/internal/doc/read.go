package doc

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on what is parsed.
const (
	MaxBytes = 64 << 20
	MaxDepth = 100
)

// ReadFile returns the bytes of a file of at most MaxBytes. Its error is a Problems.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxBytes+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if len(data) > MaxBytes {
		return nil, Problems{{File: path, Message: fmt.Sprintf("larger than the limit of %d MiB", MaxBytes>>20)}}
	}
	return data, nil
}

func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Problems{{File: path, Message: "cannot read it: " + err.Error()}}
}

// Text returns r as UTF-8 without a byte order mark. UTF-16 is known by its mark.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
