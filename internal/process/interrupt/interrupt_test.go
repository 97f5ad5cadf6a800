//go:build unix

package interrupt

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/onsi/gomega"
)

const (
	resultsVariable = "INTERRUPT_TEST_RESULTS"
	exitSignalled   = 7
)

// TestMain makes the test binary the program to interrupt, if it is given a folder for its results.
func TestMain(m *testing.M) {
	results := os.Getenv(resultsVariable)
	if results == "" {
		os.Exit(m.Run())
	}
	code, err := Run(func(ctx context.Context) int { return stubborn(ctx, results) })
	if err != nil {
		code = exitSignalled
	}
	os.Exit(code)
}

// stubborn never returns. It has a grandchild that holds its stdout open, and a temporary folder.
func stubborn(ctx context.Context, results string) int {
	_ = Shield(ctx, func() error {
		child := exec.Command("sh", "-c", `mkdir "$TMPDIR/work"; sleep 300 & echo started; wait`)
		child.Stdout = os.Stdout
		if err := child.Start(); err != nil {
			return err
		}
		<-ctx.Done()
		time.Sleep(2 * grace)
		return os.Mkdir(filepath.Join(results, "begun-before"), 0o755)
	})
	_ = Shield(ctx, func() error { return os.Mkdir(filepath.Join(results, "begun-after"), 0o755) })
	time.Sleep(time.Hour)
	return 0
}

func TestSignalEndsACommandThatIgnoresItsContext(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(fmt.Sprint(signal), func(t *testing.T) {
			g := gomega.NewWithT(t)
			results, tmp := t.TempDir(), t.TempDir()
			program := exec.CommandContext(t.Context(), os.Args[0])
			program.Env = append(os.Environ(), resultsVariable+"="+results, "TMPDIR="+tmp)
			stdout, err := program.StdoutPipe()
			g.Expect(err).To(gomega.Succeed())
			g.Expect(program.Start()).To(gomega.Succeed())
			g.Expect(bufio.NewReader(stdout).ReadString('\n')).To(gomega.Equal("started\n"))

			g.Expect(program.Process.Signal(signal)).To(gomega.Succeed())
			allEnded := make(chan struct{})
			go func() {
				_, _ = io.Copy(io.Discard, stdout)
				close(allEnded)
			}()
			g.Eventually(allEnded, time.Minute).Should(gomega.BeClosed())
			g.Expect(program.Wait()).To(gomega.HaveOccurred())
			g.Expect(program.ProcessState.ExitCode()).To(gomega.Equal(exitSignalled))
			g.Expect(os.ReadDir(tmp)).To(gomega.BeEmpty())
			g.Expect(filepath.Join(results, "begun-before")).To(gomega.BeADirectory())
			g.Expect(filepath.Join(results, "begun-after")).NotTo(gomega.BeADirectory())
		})
	}
}
