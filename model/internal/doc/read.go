package doc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on what is parsed.
const (
	MaxBytes = 64 << 20
	MaxDepth = 100
	// A value takes a few hundred bytes of memory while it is parsed, and may take two in a file.
	maxValues = 2_000_000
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

// UTF8 returns the text in a file's bytes, as Text does, and refuses what is not text. Its error is a Problems.
func UTF8(file string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, Problems{{File: file, Message: err.Error()}}
	}
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		before, _, _ := bytes.Cut(bytes.ToValidUTF8(text, []byte{0}), []byte{0})
		line := 1 + bytes.Count(before, []byte("\n"))
		return nil, Problems{{File: file, Line: line, Message: "this is not UTF-8 text; save the file as UTF-8"}}
	}
	return text, nil
}
