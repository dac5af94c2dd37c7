package main

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// measure runs a command, and watches its descendants through /proc.
func measure(cmd *exec.Cmd) (measurement, error) {
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return measurement{}, err
	}
	pid := cmd.Process.Pid
	w := watcher{root: pid, last: pid, alive: map[int]bool{pid: true}}
	ended := make(chan time.Time)
	go func() {
		// It stays unreaped, so that its own time can still be read.
		for unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
			continue
		}
		ended <- time.Now()
	}()
	for births, sizes := time.Tick(5*time.Millisecond), time.Tick(50*time.Millisecond); ; {
		select {
		case <-births:
			w.findBirths()
		case <-sizes:
			w.weigh()
		case at := <-ended:
			var own unix.Timespec
			_ = unix.ClockGettime(int32(^pid<<3|2), &own) // the CPU clock of that process; zero if there is none
			err := cmd.Wait()
			w.m.wall, w.m.ownCPU = at.Sub(began).Seconds(), time.Duration(own.Nano()).Seconds()
			w.m.cpu = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			return w.m, err
		}
	}
}

type watcher struct {
	root, last int
	alive      map[int]bool
	m          measurement
}

// findBirths looks at each ID given out since it last did.
func (w *watcher) findBirths() {
	text, _ := os.ReadFile("/proc/sys/kernel/ns_last_pid")
	newest, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if newest < w.last {
		w.last = 0
	}
	for id := w.last + 1; id <= newest; id++ {
		if unix.Tgkill(id, id, 0) != nil { // a thread, or gone; signal 0 sends nothing
			continue
		}
		if w.alive[int(status(id)["PPid"])] {
			w.alive[id] = true
			w.m.processes++
		}
	}
	w.last = newest
}

// weigh counts private memory alone, since the processes share their programs' pages.
func (w *watcher) weigh() {
	total := 0.0
	for id := range w.alive {
		s := status(id)
		if len(s) == 0 {
			delete(w.alive, id)
		}
		total += s["RssAnon"]
		if id == w.root {
			w.m.ownMemory = max(w.m.ownMemory, s["VmHWM"]/1024)
		}
	}
	w.m.memory = max(w.m.memory, total/1024)
}

func status(id int) map[string]float64 {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/status")
	values := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		if name, rest, _ := strings.Cut(line, ":"); name == "PPid" || name == "RssAnon" || name == "VmHWM" {
			values[name], _ = strconv.ParseFloat(strings.Fields(rest)[0], 64)
		}
	}
	return values
}
