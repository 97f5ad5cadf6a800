package crdtest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/internal/process"
)

// SIGKILL stands for every end in which none of our code runs: a panic, a time-out, Ctrl-C.
func TestServersEndWithAKilledTestBinary(t *testing.T) {
	const victimVariable = "CRDTEST_VICTIM"
	g := gomega.NewWithT(t)
	if os.Getenv(victimVariable) != "" {
		g.Expect(Start()).NotTo(gomega.BeNil())
		fmt.Println("started")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}

	tmp := t.TempDir()
	servers := func() (commands []string, err error) {
		running, err := process.List()
		for _, p := range running {
			if strings.Contains(p.Command, tmp) {
				commands = append(commands, p.Command)
			}
		}
		return commands, err
	}
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimVariable+"=1", "TMPDIR="+tmp, "TMP="+tmp)
	g.Expect(victim.StdinPipe()).NotTo(gomega.BeNil())
	stdout, err := victim.StdoutPipe()
	g.Expect(err).To(gomega.Succeed())
	g.Expect(victim.Start()).To(gomega.Succeed())
	g.Expect(bufio.NewReader(stdout).ReadString('\n')).To(gomega.Equal("started\n"))
	g.Expect(servers()).To(gomega.ConsistOf(
		gomega.ContainSubstring("--data-dir"), gomega.ContainSubstring("--cert-dir")))

	g.Expect(victim.Process.Kill()).To(gomega.Succeed())
	g.Expect(victim.Wait()).To(gomega.HaveOccurred())
	g.Eventually(servers, time.Minute, 100*time.Millisecond).Should(gomega.BeEmpty())
	g.Eventually(os.ReadDir, time.Minute, 100*time.Millisecond).WithArguments(tmp).Should(gomega.BeEmpty())
}
