// The HTTPS side of the kubelet's stand-in: port-forward, exec and logs, which the API server
// passes on to a pod's node. kubelet.py describes each pod in FOLDER/NAMESPACE/POD:
//
//	CONTAINER.log   what the container has written
//	CONTAINER.exec  a program that runs its arguments in the container
//	PORT.port       the address that stands for the pod's localhost:PORT, if not that address itself
//
// Usage: streams FOLDER. It prints its port, and ends with its standard input.
package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

func main() {
	routes := http.NewServeMux()
	routes.HandleFunc("/portForward/{namespace}/{pod}", portForward)
	routes.HandleFunc("/exec/{namespace}/{pod}/{container}", execute)
	routes.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", logs)
	server := httptest.NewTLSServer(routes)
	fmt.Println(server.Listener.Addr().(*net.TCPAddr).Port)
	io.Copy(io.Discard, os.Stdin)
}

func podFile(request *http.Request, name string) string {
	return filepath.Join(os.Args[1], request.PathValue("namespace"), request.PathValue("pod"), name)
}

// Yields each stream that the client opens, until it hangs up.
func upgrade(reply http.ResponseWriter, request *http.Request, protocol string,
	each func(httpstream.Stream) (more bool)) {
	if _, err := httpstream.Handshake(request, reply, []string{protocol}); err != nil {
		return
	}
	streams := make(chan httpstream.Stream, 64)
	connection := spdy.NewResponseUpgrader().UpgradeResponse(reply, request,
		func(stream httpstream.Stream, replySent <-chan struct{}) error {
			go func() { <-replySent; streams <- stream }()
			return nil
		})
	if connection == nil {
		return
	}
	defer connection.Close()
	for {
		select {
		case <-connection.CloseChan():
			return
		case stream := <-streams:
			if !each(stream) {
				return
			}
		}
	}
}

// A forwarded connection is two streams with one request id.
func portForward(reply http.ResponseWriter, request *http.Request) {
	waiting := map[string]httpstream.Stream{}
	upgrade(reply, request, "portforward.k8s.io", func(data httpstream.Stream) bool {
		id := data.Headers().Get("requestID")
		problems, paired := waiting[id]
		if !paired {
			waiting[id] = data
			return true
		}
		delete(waiting, id)
		if data.Headers().Get("streamType") != "data" {
			data, problems = problems, data
		}
		go forward(request, data, problems)
		return true
	})
}

func forward(request *http.Request, data, problems httpstream.Stream) {
	defer problems.Close()
	defer data.Close()
	port := data.Headers().Get("port")
	address := "127.0.0.1:" + port
	if other, err := os.ReadFile(podFile(request, port+".port")); err == nil {
		address = string(other)
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		fmt.Fprintf(problems, "error forwarding port %s to pod %s: %v", port,
			request.PathValue("pod"), err)
		return
	}
	defer server.Close()
	go func() {
		io.Copy(server, data)
		server.(*net.TCPConn).CloseWrite()
	}()
	io.Copy(data, server)
}

func execute(reply http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	expected := 1
	for _, name := range []string{"input", "output", "error"} {
		if query.Get(name) == "1" {
			expected++
		}
	}
	streams := map[string]httpstream.Stream{}
	upgrade(reply, request, "v4.channel.k8s.io", func(stream httpstream.Stream) bool {
		streams[stream.Headers().Get("streamType")] = stream
		if len(streams) < expected {
			return true
		}
		program := podFile(request, request.PathValue("container")+".exec")
		command := exec.CommandContext(request.Context(), program, query["command"]...)
		command.Stdout, command.Stderr = streams["stdout"], streams["stderr"]
		if input := streams["stdin"]; input != nil {
			pipe, _ := command.StdinPipe()
			go func() { io.Copy(pipe, input); pipe.Close() }()
		}
		io.WriteString(streams["error"], status(command.Run()))
		for _, stream := range streams {
			stream.Close()
		}
		return true
	})
}

func status(err error) string {
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return fmt.Sprintf(`{"status":"Failure","reason":"NonZeroExitCode","message":%q,`+
			`"details":{"causes":[{"reason":"ExitCode","message":"%d"}]}}`, err, exit.ExitCode())
	}
	if err != nil {
		return fmt.Sprintf(`{"status":"Failure","message":%q}`, err)
	}
	return `{"status":"Success"}`
}

// A container has ended once its .exec is gone.
func logs(reply http.ResponseWriter, request *http.Request) {
	container := podFile(request, request.PathValue("container"))
	log, err := os.Open(container + ".log")
	if err != nil {
		http.Error(reply, "container is waiting to start", http.StatusBadRequest)
		return
	}
	defer log.Close()
	for request.Context().Err() == nil {
		_, ended := os.Stat(container + ".exec")
		io.Copy(reply, log)
		if ended != nil || request.URL.Query().Get("follow") != "true" {
			return
		}
		reply.(http.Flusher).Flush()
		time.Sleep(50 * time.Millisecond)
	}
}
