//go:build unix

package tolerant

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/onsi/gomega"
)

func TestPausedProcessBlamesNothing(t *testing.T) {
	g := gomega.NewWithT(t)
	wake = make(chan struct{})
	sleepers.Store(0)
	result := make(chan error, 1)
	go func() { result <- decodeSleepy(t) }()
	g.Eventually(sleepers.Load).Should(gomega.BeEquivalentTo(1))

	// The decoder is under way when this process stops for longer than the limit.
	seconds := int((decodeLimit + time.Second).Seconds())
	pause := fmt.Sprintf("kill -STOP %[1]d; sleep %[2]d; kill -CONT %[1]d", os.Getpid(), seconds)
	g.Expect(exec.CommandContext(t.Context(), "sh", "-c", pause).Run()).To(gomega.Succeed())
	// Give any timer that ran out in the pause its turn, before the decoder returns.
	time.Sleep(200 * time.Millisecond)
	close(wake)
	g.Expect(<-result).To(gomega.Succeed())
}
