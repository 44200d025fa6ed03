package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/misim/misim/internal/corpus"
	"github.com/misim/misim/internal/slow"
)

const slurmConf = `ClusterName=misim
SlurmctldHost=%[2]s(127.0.0.1)
SlurmctldPort=%[3]d
SlurmUser=root
AuthInfo=socket=%[1]s/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=%[1]s
SlurmdSpoolDir=%[1]s/%%n
SlurmctldPidFile=%[1]s/controller.pid
SlurmdPidFile=%[1]s/%%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=%[4]d CPUs=1
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=%[5]d CPUs=1
PartitionName=all Nodes=ALL Default=YES State=UP
`

// startSlurm gives the sweeper a cluster of two nodes on loopback, until the test ends.
func startSlurm(t *testing.T, s *sweeper) {
	slow.Skip(t)
	for _, program := range []string{"munged", "slurmctld", "slurmd", "sbatch"} {
		if _, err := exec.LookPath(program); err != nil {
			corpus.Missing(t, program)
		}
	}
	if os.Getuid() != 0 {
		t.Skip("starting Slurm needs root")
	}
	host, _ := os.Hostname()
	addresses, err := net.LookupIP(host)
	if err != nil || slices.ContainsFunc(addresses, func(ip net.IP) bool { return !ip.IsLoopback() }) {
		t.Skipf("Slurm listens at the host name's address, and %v is not loopback", addresses)
	}
	dir := t.TempDir()
	host, _, _ = strings.Cut(host, ".")
	ports := freePorts(t, 3)
	err = errors.Join(
		os.WriteFile(dir+"/slurm.conf", fmt.Appendf(nil, slurmConf, dir, host, ports[0], ports[1], ports[2]), 0o644),
		os.WriteFile(dir+"/munge.key", []byte(rand.Text()+rand.Text()), 0o400))
	if err != nil {
		t.Fatal(err)
	}
	s.env = slices.DeleteFunc(s.env, func(v string) bool { return strings.HasPrefix(v, "SLURM_") || strings.HasPrefix(v, "SBATCH_") })
	s.env = append(s.env, "SLURM_CONF="+dir+"/slurm.conf")
	daemon := func(program string, args ...string) {
		command := exec.Command(program, args...)
		command.Env = s.env
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			_ = command.Process.Signal(syscall.SIGTERM)
			_ = command.Wait()
		})
	}
	daemon("munged", "--foreground", "--force", "--key-file="+dir+"/munge.key", "--socket="+dir+"/munge.sock",
		"--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/munge.seed")
	up := eventually(func() bool {
		_, err := os.Stat(dir + "/munge.sock")
		return err == nil
	})
	daemon("slurmctld", "-D")
	daemon("slurmd", "-D", "-N", "n1")
	daemon("slurmd", "-D", "-N", "n2")
	up = up && eventually(func() bool {
		command, printed := s.command("sinfo", "--noheader", "--format=%D %T")
		return command.Run() == nil && printed.String() == "2 idle\n"
	})
	if !up {
		corpus.Missing(t, "a Slurm that starts")
	}
}

func freePorts(t *testing.T, n int) (ports []int) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func TestSlurm(t *testing.T) {
	// Of four shards, the first two have the long runs.
	s := newSweeper(t, "--vary", "load=0.2..0.5:0.02", "--vary", "duration=20000,50", "--runs", "2")
	startSlurm(t, s)
	onSlurm := []string{"--on", "slurm", "--shards", "4"}
	idle := func() bool { return s.run("squeue", "--noheader") == "" }

	// A task that is cancelled midway is submitted again, and the results are those of one machine.
	follower, printed := s.start("slurm", append(onSlurm, "--", "--job-name=mine")...)
	job := strings.Fields(s.run("squeue", "--noheader", "--name=mine", "--format=%F"))[0]
	s.run("scancel", job+"_1")
	if err := follower.Wait(); err != nil || !strings.Contains(printed.String(), "Resubmitted the lost shards 1 as") {
		t.Errorf("%v\n%s", err, printed)
	}
	if nodes := s.run("squeue", "--noheader", "--states=all", "--format=%N"); !strings.Contains(nodes, "n1") || !strings.Contains(nodes, "n2") {
		t.Errorf("the tasks ran on %q", nodes)
	}
	if logs, _ := os.ReadDir(filepath.Join(s.dir, "slurm", "slurm")); len(logs) != 5 {
		t.Errorf("five tasks left the logs %v", logs)
	}
	s.sweep("-O", "local")
	s.expectSame("local", "slurm")

	// Ctrl-C cancels the array.
	follower, printed = s.start("interrupted", append(onSlurm, "--", "--job-name=interrupted")...)
	_ = follower.Process.Signal(os.Interrupt)
	if _ = follower.Wait(); follower.ProcessState.ExitCode() != exitInterrupted || !eventually(idle) {
		t.Errorf("%v\n%s", follower.ProcessState, printed)
	}
	if states := s.run("squeue", "--noheader", "--states=all", "--name=interrupted", "--format=%T"); !strings.Contains(states, "CANCELLED") {
		t.Errorf("the tasks ended as %q", states)
	}

	// Tasks that cannot open their output never run, and are given up. What sbatch refuses is passed on.
	for option, want := range map[string]string{
		"--output=absent/log": "the shards 1-4 are unfinished after 2 submissions",
		"--partition=absent":  "nvalid partition",
	} {
		command, printed := s.command("misim", slices.Concat(s.args, onSlurm, []string{"-O", "lost", "--resubmits", "1", "--", option})...)
		if _ = command.Run(); command.ProcessState.ExitCode() != exitUnfinished || !strings.Contains(printed.String(), want) {
			t.Errorf("%s: %v\n%s", option, command.ProcessState, printed)
		}
	}
}
