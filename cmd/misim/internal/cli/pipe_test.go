package cli

import (
	"os"
	"testing"
)

func TestAPipeWithoutAReaderTakesEverything(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	if n, err := (pipe{writer}).Write([]byte("dropped")); n != len("dropped") || err != nil {
		t.Errorf("wrote %d bytes: %v", n, err)
	}
}
