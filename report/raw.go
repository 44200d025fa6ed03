package report

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim"
)

// Raw streams a run into the files that scripts written for MiSim read: those of MiSim 4 under
// raw/ for a model of its dialect, and otherwise those of MiSim 2 under resources/.
type Raw struct {
	// Observer goes into the options of the run.
	Observer sim.Observer

	create func(name string) (io.Writer, error)
	taken  map[string]bool // the files' names, in lower case
	line   []byte
	finish func()
	err    error
}

// NewRaw returns the raw output of a run that is about to start. It calls create for each file, with a slash-separated name.
func NewRaw(a *model.Architecture, e *model.Experiment, create func(name string) (io.Writer, error)) *Raw {
	r := &Raw{create: create, taken: map[string]bool{}, finish: func() {}}
	if e.Dialect == model.MiSim4 {
		observeAsMiSim4(r, a, e)
	} else {
		observeAsMiSim2(r, a, e)
	}
	return r
}

// Close writes the last rows, after the run. It returns the first error that any file met.
func (r *Raw) Close() error {
	r.finish()
	return r.err
}

// A rawFile holds rows of a time and a value.
type rawFile struct {
	raw       *Raw
	out       io.Writer
	separator byte
}

// open starts a file. Names that a file system would take for the same are numbered.
func (r *Raw) open(stem, extension, header string, separator byte) *rawFile {
	name := stem + extension
	for n := 2; r.taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%s~%d%s", stem, n, extension)
	}
	r.taken[strings.ToLower(name)] = true
	f := &rawFile{raw: r, separator: separator}
	if r.err == nil {
		f.out, r.err = r.create(name)
	}
	f.write([]byte(header + "\n"))
	return f
}

func (f *rawFile) write(line []byte) {
	if f.raw.err == nil {
		_, f.raw.err = f.out.Write(line)
	}
}

func (f *rawFile) begin(at time.Duration) []byte {
	return append(appendRawTime(f.raw.line[:0], at), f.separator)
}

func (f *rawFile) end(line []byte) {
	line = append(line, '\n')
	f.raw.line = line
	f.write(line)
}

func (f *rawFile) count(at time.Duration, n int64) { f.end(strconv.AppendInt(f.begin(at), n, 10)) }

func (f *rawFile) span(at, d time.Duration) { f.end(appendRawTime(f.begin(at), d)) }

// share writes a fraction to the same nine places as a time.
func (f *rawFile) share(at time.Duration, x float64) { f.span(at, time.Duration(math.Round(x*1e9))) }

// appendRawTime writes a time exactly, and with at least one decimal place as Java does.
func appendRawTime(line []byte, d time.Duration) []byte {
	line = strconv.AppendInt(line, int64(d/time.Second), 10)
	point := len(line)
	line = strconv.AppendInt(line, int64(time.Second+d%time.Second), 10) // the leading 1 keeps the zeros
	line[point] = '.'
	for len(line) > point+2 && line[len(line)-1] == '0' {
		line = line[:len(line)-1]
	}
	return line
}

// rawName makes a user's name fit to be part of a file's name on any system, and leaves ordinary ones as they are.
func rawName(name string) string {
	const longest = 80 // bytes, so that two names and the rest fit into the usual 255
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, name)
	return strings.ToValidUTF8(name[:min(len(name), longest)], "")
}

// A rawInstance is an instance of a service, by its number.
type rawInstance struct {
	service string
	number  int
}

// rawInterval returns the wanted time between samples, or more if that would make over a million of them.
func rawInterval(wanted time.Duration, e *model.Experiment) time.Duration {
	return max(wanted, e.Meta.Duration.Std()/1e6, 1)
}

// A rawTable is a map that makes its values when they are first needed, and remembers their order.
type rawTable[K comparable, V any] struct {
	build  func(K) *V
	byKey  map[K]*V
	values []*V
}

func newRawTable[K comparable, V any](build func(K) *V) *rawTable[K, V] {
	return &rawTable[K, V]{build: build, byKey: map[K]*V{}}
}

func (m *rawTable[K, V]) get(key K) *V {
	v := m.byKey[key]
	if v == nil {
		v = m.build(key)
		m.byKey[key], m.values = v, append(m.values, v)
	}
	return v
}
