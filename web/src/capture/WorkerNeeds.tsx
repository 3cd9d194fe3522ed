/** Says what a job must do before it can be captured. */
export function WorkerNeeds() {
  return (
    <>
      Each worker must run a profiler server, as after <code>jax.profiler.start_server(9012)</code>,{" "}
      <code>tf.profiler.experimental.server.start(9012)</code> or{" "}
      <code>torch_xla.debug.profiler.start_server(9012)</code>. Plain PyTorch must be started with{" "}
      <code>fleetprof run</code>.
    </>
  );
}
