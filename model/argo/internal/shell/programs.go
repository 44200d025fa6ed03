package shell

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"

	"github.com/misim/misim/model"
	"github.com/misim/misim/model/argo/internal/chaos"
	"github.com/misim/misim/model/internal/doc"
)

// IsShell reports whether a program is a shell.
func IsShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "ash", "dash", "zsh", "ksh"}, path.Base(program))
}

// run reads one command line.
func (s *session) run(args []string) status {
	if len(args) == 0 {
		return success
	}
	if body := s.functions[args[0]]; body != nil {
		defer func(outer []string) { s.arguments = outer }(s.arguments)
		s.arguments = args
		st := s.statement(body)
		if s.jump == outOfFunction {
			s.jump = onward
		}
		return st
	}
	if text, ok := s.files[resolve(s.dir, args[0])]; ok && strings.Contains(args[0], "/") {
		return s.script(text, args)
	}
	name, rest := path.Base(args[0]), args[1:]
	if st, ok := s.builtin(name, rest); ok {
		return st
	}
	if text, ok := s.output(name, rest); ok {
		s.print(text)
		return success
	}
	// These take no time and do no harm, so only their answers are unknown.
	const quiet = " awk base64 basename bc cut date dirname egrep expr grep head hostname jq ls printenv pwd read sed shuf sort tail tr uniq wc which yq "
	if !strings.Contains(quiet, " "+name+" ") {
		s.calls = append(s.calls, Call{At: s.now, Args: args, Input: s.in, files: s.files, dir: s.dir})
	} else if name == "read" {
		for _, variable := range operands(rest) {
			s.assign(variable, chaos.Unknown(variable))
		}
		return undecided
	}
	s.print(chaos.Unknown(name))
	return undecided
}

// operands returns the arguments that are not options.
func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return len(arg) > 1 && arg[0] == '-' })
}

// builtin reads the commands that steer the shell or its clock.
func (s *session) builtin(name string, args []string) (st status, ok bool) {
	switch name {
	case "true", ":", "mkdir", "chmod", "touch", "rm", "unset", "umask":
	case "shift":
		if s.changes++; len(s.arguments) > 1 {
			s.arguments = slices.Delete(slices.Clone(s.arguments), 1, 2)
		}
	case "false":
		st = failure
	case "sleep":
		s.sleep(args)
	case "wait":
		s.now = max(s.now, s.background)
	case "cd":
		s.dir = resolve(s.dir, strings.Join(args, ""))
	case "set":
		s.setOptions(args)
	case "break":
		s.jump = outOfLoop
	case "continue":
		s.jump = nextPass
	case "exit", "return":
		s.jump, st = map[string]jump{"exit": outOfShell, "return": outOfFunction}[name], s.last
		if len(args) > 0 {
			st = compare(args[0], "-eq", "0")
		}
	case "[":
		st = s.test(args[:max(len(args)-1, 0)])
	case "test":
		st = s.test(args)
	case "eval":
		st = s.script(strings.Join(args, " "), s.arguments)
	case "timeout":
		st = s.timeout(args)
	case "exec", "env", "sudo", "nohup", "busybox":
		st = s.wrapped(args)
	default:
		if !IsShell(name) && name != "source" && name != "." {
			return st, false
		}
		st = s.shell(args)
	}
	return st, true
}

func (s *session) wrapped(args []string) status {
	for ; len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.Contains(args[0], "=")); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		s.assign(name, value)
	}
	return s.run(args)
}

func (s *session) setOptions(args []string) {
	for _, arg := range args {
		if len(arg) > 1 && (arg[0] == '-' || arg[0] == '+') && arg[1] != '-' && strings.Contains(arg, "e") {
			s.exitOnError = arg[0] == '-'
		}
	}
}

// shell reads the script of "sh -c SCRIPT", "sh FILE" or "sh" with input.
func (s *session) shell(args []string) status {
	inline := false
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		s.setOptions(args[:1])
		inline = inline || !strings.HasPrefix(args[0], "--") && strings.Contains(args[0], "c")
		if strings.HasSuffix(args[0], "o") && len(args) > 1 {
			args = args[1:]
		}
	}
	switch {
	case len(args) == 0:
		input := s.in
		s.in = ""
		return s.script(input, nil)
	case inline:
		return s.script(args[0], args[1:])
	}
	return s.script(s.read(args[0]), args)
}

// pause reads a time as sleep does.
func pause(text string) (time.Duration, bool) {
	digits := strings.TrimRight(text, "smhd")
	x, ok := doc.Number(digits)
	x *= map[string]float64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[text[len(digits):]]
	return model.Seconds(min(x, chaos.Forever.Seconds())).Std(), ok && x >= 0
}

func (s *session) sleep(args []string) {
	if len(args) == 0 {
		s.warn(NotModelled("a sleep without a time"))
	}
	for _, arg := range args {
		if d, ok := pause(arg); ok {
			s.now = chaos.Later(s.now, d)
		} else {
			s.warn(NotModelled("sleep " + arg))
		}
	}
}

// timeout reads "timeout TIME COMMAND".
func (s *session) timeout(args []string) status {
	at := slices.IndexFunc(args, func(arg string) bool { _, ok := pause(arg); return ok })
	if at < 0 {
		return undecided
	}
	limit, _ := pause(args[at])
	end, first := chaos.Later(s.now, limit), len(s.calls)
	st := s.run(args[at+1:])
	if s.now > end && limit > 0 {
		s.now, st = end, failure
		s.calls = append(s.calls[:first], slices.DeleteFunc(s.calls[first:], func(c Call) bool { return c.At > end })...)
	}
	return st
}

// output returns what one of the programs prints by which scripts build their manifests and count their loops.
func (s *session) output(name string, args []string) (string, bool) {
	switch name {
	case "echo":
		for len(args) > 0 && slices.Contains([]string{"-n", "-e"}, args[0]) {
			args = args[1:]
		}
		return strings.Join(args, " ") + "\n", true
	case "printf":
		if len(args) > 0 {
			text, _, err := expand.Format(&s.config, args[0], args[1:])
			return text, err == nil
		}
	case "cat":
		return s.input(operands(args)), true
	case "tee":
		for _, file := range operands(args) {
			s.write(file, s.in, slices.Contains(args, "-a"))
		}
		return s.in, true
	case "cp", "mv":
		if files := operands(args); len(files) == 2 {
			s.write(files[1], s.read(files[0]), false)
		}
		return "", true
	case "envsubst":
		return os.Expand(s.in, func(name string) string {
			value := s.Get(name).String()
			if !s.Log.SpendText(s.at, len(value)) {
				return ""
			}
			return value
		}), true
	case "sed":
		return s.sed(args)
	case "seq":
		return s.seq(args)
	case "date":
		if !slices.Equal(args, []string{"+%s"}) {
			return "", false
		}
		s.changes++
		const epoch = 1_700_000_000 // any will do, since scripts take differences
		return strconv.Itoa(epoch+int(s.now/time.Second)) + "\n", true
	}
	return "", false
}

func (s *session) input(files []string) string {
	if len(files) == 0 {
		return s.in
	}
	return s.capture(func() {
		for _, file := range files {
			s.print(s.read(file))
		}
	})
}

func (s *session) seq(args []string) (string, bool) {
	numbers := make([]int64, len(args))
	for i, arg := range args {
		var err error
		if numbers[i], err = strconv.ParseInt(arg, 10, 48); err != nil {
			return "", false
		}
	}
	first, step := int64(1), int64(1)
	switch len(numbers) {
	case 3:
		step = numbers[1]
		fallthrough
	case 2:
		first = numbers[0]
	}
	if len(numbers) == 0 || step == 0 {
		return "", false
	}
	var text strings.Builder
	for n, last := first, numbers[len(numbers)-1]; (step > 0 && n <= last || step < 0 && n >= last) && s.spend(); n += step {
		fmt.Fprintln(&text, n)
	}
	return text.String(), true
}

// sed reads "s/old/new/" commands, which is how scripts fill in a manifest.
func (s *session) sed(args []string) (string, bool) {
	var scripts, files []string
	for i, arg := range args {
		switch {
		case strings.HasPrefix(arg, "-"):
		case len(scripts) == 0 || args[i-1] == "-e":
			scripts = append(scripts, strings.Split(arg, ";")...)
		default:
			files = append(files, arg)
		}
	}
	text := s.input(files)
	for _, script := range scripts {
		script = strings.TrimSpace(script)
		if len(script) < 4 || script[0] != 's' || slices.Contains(args, "-n") {
			return "", false
		}
		parts := strings.Split(script[2:], script[1:2])
		// In sed's basic syntax these stand for themselves.
		old, err := regexp.Compile(strings.NewReplacer("{", `\{`, "}", `\}`, "(", `\(`, ")", `\)`, "+", `\+`, "${", `\$\{`).Replace(parts[0]))
		if err != nil || len(parts) != 3 || !s.Log.SpendText(s.at, len(old.FindAllStringIndex(text, -1))*len(parts[1])+len(text)) {
			return "", false
		}
		text = eachLine(text, func(line string) string { return old.ReplaceAllLiteralString(line, parts[1]) })
	}
	if slices.Contains(args, "-i") && len(files) == 1 {
		s.write(files[0], text, false)
		return "", true
	}
	return text, true
}

func eachLine(text string, change func(string) string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = change(line)
	}
	return strings.Join(lines, "\n")
}
