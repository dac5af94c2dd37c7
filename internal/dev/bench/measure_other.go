//go:build !linux

package main

import (
	"os/exec"
	"time"
)

// measure runs a command. Only on Linux does it see memory and processes.
func measure(cmd *exec.Cmd) (measurement, error) {
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return measurement{}, err
	}
	return measurement{wall: time.Since(began).Seconds(), cpu: (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()}, nil
}
