package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/crdsmith/crdsmith/crds"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
)

const namespace, account = "overlay-system", "overlay-controller"

var (
	cluster clustertest.Cluster
	// binary is the test binary itself, which asCommand turns into the command. That saves a build.
	binary string
)

const asCommand = "OVERLAY_CONTROLLER_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	var err error
	if binary, err = os.Executable(); err != nil {
		panic(err)
	}
	cluster.Main(m, clustertest.CRD(crds.NodeOverlay), clustertest.CRD(crds.NodePool))
}

// deploy applies a kustomization. It returns a kubeconfig of the Deployment's
// service account, and the container's arguments.
func deploy(t *testing.T, kustomization string) (kubeconfig string, args []string) {
	t.Helper()
	g, ctx := gomega.NewWithT(t), t.Context()
	rendered, err := krusty.MakeKustomizer(&krusty.Options{Reorder: krusty.ReorderOptionLegacy,
		PluginConfig: krusty.MakeDefaultOptions().PluginConfig}).
		Run(filesys.MakeFsOnDisk(), "../../deploy/"+kustomization)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for _, resource := range rendered.Resources() {
		object, err := resource.Map()
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(
			&unstructured.Unstructured{Object: object}), client.FieldOwner("test"))).To(gomega.Succeed())
	}
	deployment := &appsv1.Deployment{}
	g.Expect(cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "overlay-controller"}, deployment)).
		To(gomega.Succeed())
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "trial"}, Spec: deployment.Spec.Template.Spec,
	}
	g.Expect(cluster.Client.Create(ctx, pod, client.DryRunAll)).
		To(gomega.Succeed(), "the namespace's Pod Security level admits the pod")

	token := &authenticationv1.TokenRequest{}
	sa := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: pod.Spec.ServiceAccountName}}
	g.Expect(cluster.Client.SubResource("token").Create(ctx, sa, token)).To(gomega.Succeed())
	kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	g.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			"test": {Server: cluster.Config.Host, CertificateAuthorityData: cluster.Config.CAData},
		},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"test": {Token: token.Status.Token}},
		Contexts: map[string]*clientcmdapi.Context{
			"test": {Cluster: "test", AuthInfo: "test", Namespace: namespace},
		},
		CurrentContext: "test",
	}, kubeconfig)).To(gomega.Succeed())
	return kubeconfig, pod.Spec.Containers[0].Args
}

// onLoopback moves the ports in args to free ones, and returns the URL that stands for each.
func onLoopback(t *testing.T, args []string) map[string]string {
	t.Helper()
	urls := map[string]string{}
	for i, arg := range args {
		if flag, port, ok := strings.Cut(arg, "=:"); ok {
			l, err := net.Listen("tcp", "127.0.0.1:0")
			gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
			defer l.Close()
			args[i], urls[port] = flag+"="+l.Addr().String(), "http://"+l.Addr().String()
		}
	}
	return urls
}

// run starts the command with no setting in its environment but KUBECONFIG.
func run(t *testing.T, kubeconfig string, args ...string) *gexec.Session {
	t.Helper()
	cmd := exec.Command(binary, args...)
	cmd.Env = []string{"KUBECONFIG=" + kubeconfig, asCommand + "=1"}
	session, err := gexec.Start(cmd, nil, nil)
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() {
		<-session.Kill().Exited
		if t.Failed() {
			t.Logf("%s", session.Err.Contents())
		}
	})
	return session
}

// terminate checks that the process ends cleanly, and was refused nothing on the way.
func terminate(t *testing.T, session *gexec.Session) {
	t.Helper()
	g := gomega.NewWithT(t)
	g.Eventually(session.Signal(syscall.SIGTERM)).Should(gexec.Exit(0))
	g.Expect(gbytes.BufferWithBytes(session.Err.Contents())).NotTo(gbytes.Say("(?i)forbidden"))
}

func get(url string) func() (string, error) {
	return func() (string, error) {
		resp, err := http.Get(url)
		if err != nil {
			return "", err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return "", errors.New(resp.Status)
		}
		body, err := io.ReadAll(resp.Body)
		return string(body), err
	}
}

// listening counts the TCP ports on which a process of ours accepts connections.
func listening(t *testing.T, session *gexec.Session) (ports int) {
	t.Helper()
	proc := fmt.Sprintf("/proc/%d/", session.Command.Process.Pid)
	fds, err := filepath.Glob(proc + "fd/*")
	gomega.NewWithT(t).Expect(fds, err).NotTo(gomega.BeEmpty())
	open := map[string]bool{}
	for _, fd := range fds {
		target, _ := os.Readlink(fd) // it may have been closed since
		open[target] = true
	}
	for _, family := range []string{"tcp", "tcp6"} {
		table, _ := os.ReadFile(proc + "net/" + family) // IPv6 may be off
		for line := range strings.Lines(string(table)) {
			const state, inode, listen = 3, 9, "0A"
			if f := strings.Fields(line); f[state] == listen && open["socket:["+f[inode]+"]"] {
				ports++
			}
		}
	}
	return ports
}
