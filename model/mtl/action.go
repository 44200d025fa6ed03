package mtl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model"
	"github.com/misim/misim/model/internal/doc"
)

// The words that begin an atom.
const (
	killWord  = "kill"
	stopWord  = "stop"
	startWord = "start"
	loadWord  = "load"
	eventWord = "event"
	failWord  = "fail"
)

var (
	words  = []string{killWord, stopWord, startWord, loadWord, eventWord, failWord}
	shapes = []string{"constant", "linear", "exponential", "linear-inverse", "exponential-inverse"}
)

// An action is an atom that does something. It has one of event, fault and rate.
type action struct {
	line *line
	text string
	// event is the name of the one that it raises.
	event string
	// fault lacks its target and its time.
	fault *model.Fault
	// rate is the requests a second that it adds.
	rate *float64
	// target is a service or, for a load, an operation too.
	target string
	// window is a load's own, if it has one.
	window *window
	// ignored tells of a part that has no effect.
	ignored string
}

func (a *action) isLoad() bool {
	return a.rate != nil || a.fault != nil && a.fault.Kind == model.LoadFault
}

var call = lazy.Regexp(`^(\pL+)\s*(?:\[([^\[\]]*)\]\s*)?\[([^\[\]]*)\]$`)

// A term is an atom of the form word[argument] or word[bound][argument]. Any other is only a name, and has no word.
type term struct{ word, bound, argument string }

func parseTerm(text string) (term, error) {
	match := call().FindStringSubmatch(text)
	switch {
	case match == nil && strings.ContainsAny(text, "[]"):
		return term{}, errors.New(`expected one atom, such as "kill[db,1]"; each needs round brackets of its own`)
	case match == nil:
		return term{}, nil
	}
	t := term{strings.ToLower(match[1]), match[2], strings.TrimSpace(match[3])}
	switch {
	case !slices.Contains(words, t.word):
		return t, fmt.Errorf("unknown word %.40q%s", match[1], doc.Suggest(t.word, words))
	case t.bound != "" && t.word != loadWord:
		return t, errors.New("only a load takes two pairs of square brackets")
	case t.argument == "":
		return t, errors.New("the square brackets are empty")
	}
	return t, nil
}

// parseAction returns nil for an atom that is no action.
func parseAction(text string) (*action, error) {
	t, err := parseTerm(text)
	a := &action{text: text}
	switch {
	case err != nil:
		return nil, err
	case t.word == eventWord:
		a.event = t.argument
	case t.word == loadWord:
		err = a.parseLoad(t)
	case t.word == killWord:
		err = a.parseInstances(t, model.Fault{Kind: model.KillFault, Detection: new(model.Duration)})
	case t.word == stopWord:
		err = a.parseInstances(t, model.Fault{Kind: model.ScaleFault, Instances: new(0)})
	case t.word == startWord:
		err = a.parseInstances(t, model.Fault{Kind: model.StartFault})
	case owner(text, startWord) != "":
		a.target, a.fault = owner(text, startWord), &model.Fault{Kind: model.ScaleFault, Instances: new(1)}
	default:
		return nil, nil
	}
	return a, err
}

// owner returns the service in an atom such as "db.fail", or "".
func owner(text, word string) string {
	if dot := strings.LastIndexByte(text, '.'); dot >= 0 && strings.EqualFold(text[dot+1:], word) {
		return text[:dot]
	}
	return ""
}

// most bounds each number of an action, as a model does that of a fault.
const most = 1_000_000

func (a *action) parseInstances(t term, f model.Fault) error {
	service, count, hasCount := strings.Cut(t.argument, ",")
	a.target, a.fault = strings.TrimSpace(service), &f
	if !hasCount {
		return nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(count))
	if err != nil || n < 0 || n > most {
		return fmt.Errorf("expected a number of instances from 0 to %d, found %.40q", most, count)
	}
	f.Instances = &n
	return nil
}

func (a *action) parseLoad(t term) error {
	parts := strings.SplitN(t.argument, ":", 3)
	amount, isFactor := strings.CutPrefix(strings.ToLower(parts[0]), "x")
	x, isNumber := doc.Number(amount)
	if len(parts) == 1 || !isNumber || x < 0 || x > most {
		return fmt.Errorf("expected [RATE:TARGET], [xFACTOR:TARGET] or [xFACTOR:SHAPE:TARGET], "+
			"with a number from 0 to %d", most)
	}
	a.target = strings.TrimSpace(parts[len(parts)-1])
	shape := ""
	if len(parts) == 3 {
		shape = strings.ToLower(strings.TrimSpace(parts[1]))
	}
	if !slices.Contains(shapes, cmp.Or(shape, shapes[0])) {
		return fmt.Errorf("unknown shape %.40q%s", shape, doc.Suggest(shape, shapes))
	}
	if f := (&model.Fault{Kind: model.LoadFault, Factor: &x, Shape: shape}); isFactor {
		a.fault = f
	} else if a.rate = &x; f.IsShaped() {
		a.ignored = fmt.Sprintf("as in MiSim, added load is constant; the shape %q goes with a factor", shape)
	}
	if t.bound == "" {
		return nil
	}
	w, err := parseWindow(t.bound)
	a.window = &w
	return err
}
