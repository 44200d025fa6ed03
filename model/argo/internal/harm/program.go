// Package harm recognises what may inject a fault in programs, images and manifests that a replay does not follow.
// Each function returns what it found in a few words, or "".
package harm

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/misim/misim/model/argo/internal/chaos"
)

const (
	// tools are made to inject faults, and have names that mean nothing else.
	tools = "stress-ng pumba chaosblade chaosd chaosctl chaostoolkit toxiproxy toxiproxy-cli toxics chaosmonkey " +
		"chaoskube kube-monkey powerfulseal krkn krknctl litmusctl netem tcset tcpkill iptables ip6tables " +
		"iptables-restore iptables-legacy iptables-nft pkill killall killall5 cpulimit memtester wondershaper " +
		"sysrq-trigger delete_namespaced_pod delete_collection_namespaced_pod create_namespaced_pod_eviction " +
		"patch_namespaced_deployment_scale create_namespaced_custom_object"
	// commands do harm too, but their names are common words.
	commands = "stress tc kill blade chaos gremlin comcast nft ifdown reboot shutdown poweroff halt fio"
	// fillers do harm only within the application's own pods.
	fillers = "dd fallocate yes rm"
	// carriers run the command that follows them, often somewhere else.
	carriers = "ssh nsenter chroot nice ionice watch su setsid stdbuf taskset time parallel " +
		"ansible docker podman crictl"

	interpreters = "python python2 python3 node ruby perl pwsh"
	cloudVerbs   = "stop restart reset delete deallocate failover simulate-maintenance-event"
	engineVerbs  = "kill stop pause restart rm disconnect"
)

// verbs are those with which a program of many uses does harm.
var verbs = map[string]string{
	"argo": "submit resubmit", "helm": "rollback", "gcloud": cloudVerbs, "az": cloudVerbs,
	"docker": engineVerbs, "podman": engineVerbs, "crictl": engineVerbs + " stopp rmp", "nerdctl": engineVerbs,
	"systemctl": "stop restart kill", "service": "stop restart", "supervisorctl": "stop restart",
	"ip": "down blackhole unreachable", "ifconfig": "down", "redis-cli": "shutdown debug failover pause flushall",
	"aws": "start-experiment stop-instances terminate-instances reboot-instances stop-task reboot-db-instance " +
		"failover-db-cluster test-failover terminate-instance-in-auto-scaling-group",
}

func isAmong(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func first(words []string, list string) string {
	known := strings.Fields(list)
	if i := slices.IndexFunc(words, func(word string) bool { return slices.Contains(known, word) }); i >= 0 {
		return words[i]
	}
	return ""
}

func holdsAny(text, list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(part string) bool { return strings.Contains(text, part) })
}

// split returns the words of texts in lower case, with paths and URLs taken apart.
func split(texts ...string) []string {
	return strings.FieldsFunc(strings.ToLower(strings.Join(texts, " ")), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	})
}

// InProgram looks at a command line. read returns the text of a file that it names, if that is at hand.
func InProgram(args []string, read func(file string) []string) string {
	name := path.Base(args[0])
	words := split(args[1:]...)
	switch verb := first(words, verbs[name]); {
	case isAmong(name, tools+" "+commands) || isNamedForChaos(name):
		return name
	case chaos.IsUnknown(name) || strings.HasSuffix(name, ".sh"):
		return strings.Trim(name, "‹›")
	case verb != "":
		return name + " " + verb
	case name == "kubectl" || name == "oc":
		return inKubectl(args[1:])
	case isAmong(name, carriers):
		return InRemoteCommand(args[1:])
	case name == "curl" || name == "wget":
		return InRequest(strings.Join(args[1:], " "))
	case isAmong(name, interpreters):
		return inSource(args[1:], read)
	}
	return ""
}

func inSource(args []string, read func(file string) []string) string {
	texts := slices.Clone(args)
	for _, arg := range args {
		if isNamedForChaos(path.Base(arg)) && path.Ext(arg) != "" && !strings.ContainsAny(arg, " \n") {
			return path.Base(arg)
		}
		texts = append(texts, read(arg)...)
	}
	return inText(strings.Join(append(texts, read("-")...), "\n"))
}

// inText looks at the text of a program in any language.
func inText(text string) string {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\n;|&", r) }) {
		if _, rest, found := strings.Cut(line, "kubectl"); found {
			args := strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune(" \t\r\"',[]()", r) })
			if what := inKubectl(args); what != "" {
				return what
			}
		}
	}
	return first(split(text), tools)
}

// InScript looks at a command line or a shell script whose words have not been told apart.
func InScript(text string) string {
	if what := inText(text); what != "" {
		return what
	}
	isBreak := func(r rune) bool { return strings.ContainsRune(" \t\r\n;|&()\"'", r) }
	for word := range strings.FieldsFuncSeq(text, isBreak) {
		if name := path.Base(word); isAmong(name, commands) && name != "chaos" { // the name of many a namespace
			return name
		}
	}
	return ""
}

// InRemoteCommand looks at what is run in another pod or on another machine.
func InRemoteCommand(args []string) string {
	text := strings.Join(args, " ")
	if what := InScript(text); what != "" {
		return what
	}
	words := strings.Fields(text)
	for i, word := range words {
		if verb := first(words[i+1:min(i+6, len(words))], verbs[word]); verb != "" {
			return word + " " + verb
		}
		if isAmong(word, fillers) || strings.HasSuffix(word, ".sh") {
			return word
		}
	}
	return ""
}

// InRequest looks at the address of an HTTP request.
func InRequest(text string) string {
	if IsSetUp(text) {
		return ""
	}
	return first(split(text), tools+" gremlin steadybit chaos-dashboard eviction")
}

// InImage looks at the name of a container's image.
func InImage(image string) string {
	name, _, _ := strings.Cut(path.Base(image), ":")
	if chaos.IsUnknown(name) || isNamedForChaos(name) || isAmong(name, tools) ||
		holdsAny(name, "stress gremlin kraken go-runner ansible-runner") {
		return image
	}
	return ""
}

// isNamedForChaos leaves out the parts of chaos platforms that only install, steer or watch.
func isNamedForChaos(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "chaos") &&
		!holdsAny(name, "monitor exporter operator install deployer dashboard daemon chaos-mesh report")
}
