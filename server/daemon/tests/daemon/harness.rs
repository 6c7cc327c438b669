//! Starts the binary on a folder of its own, and talks to it.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

/// How long a test waits for anything before it fails.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A data folder, which doesn't exist until a command makes it.
pub struct Folder {
    pub path: PathBuf,
    _parent: Option<TempDir>,
}

/// A `voxhold serve`, killed when dropped.
pub struct Server {
    pub api: Api,
    pub endpoint: Value,
    child: Child,
    log: tempfile::NamedTempFile,
}

#[derive(Clone)]
pub struct Api {
    pub base: String,
    pub token: String,
    agent: ureq::Agent,
}

pub struct Answer {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub bytes: Vec<u8>,
}

impl Folder {
    pub fn new() -> Self {
        let parent = tempfile::tempdir().unwrap();
        Self { path: parent.path().join("data"), _parent: Some(parent) }
    }

    pub fn at(path: &Path) -> Self {
        Self { path: path.into(), _parent: None }
    }

    /// `voxhold ARGS --data FOLDER`.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_voxhold"));
        command.args(args).arg("--data").arg(&self.path).stdin(Stdio::null());
        command.env_remove("VOXHOLD_INVITE");
        command
    }

    /// The JSON that a command prints. It must succeed.
    pub fn json(&self, args: &[&str]) -> Value {
        let output = self.command(args).arg("--json").output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// What a command says on standard error. It must fail.
    pub fn failure(&self, args: &[&str]) -> String {
        failure(self.command(args).output().unwrap())
    }

    /// A `serve` on free ports, not yet started.
    pub fn serve_command(&self, args: &[&str]) -> Command {
        let mut command =
            self.command(&["serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]);
        command.args(args);
        command
    }

    pub fn serve(&self, args: &[&str]) -> Server {
        self.start(self.serve_command(args))
    }

    /// Starts a `serve`, and waits until it is ready.
    pub fn start(&self, mut command: Command) -> Server {
        let (file, log) =
            (self.path.join("endpoint.json"), tempfile::NamedTempFile::new().unwrap());
        let _ = std::fs::remove_file(&file);
        let output = std::fs::File::options().append(true).open(log.path()).unwrap();
        let mut child = command.stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
        let endpoint: Value = wait_for("the server to start", || {
            let exit = child.try_wait().unwrap();
            assert!(exit.is_none(), "{exit:?}: {}", std::fs::read_to_string(log.path()).unwrap());
            Some(serde_json::from_slice(&std::fs::read(&file).ok()?).unwrap())
        });
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(PATIENCE)).build().into();
        let text = |key: &str| endpoint[key].as_str().unwrap().to_owned();
        Server {
            api: Api { base: text("http"), token: text("token"), agent },
            endpoint,
            child,
            log,
        }
    }
}

impl Server {
    #[allow(dead_code, reason = "the benchmarks use it")]
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Sends SIGTERM, and waits for the exit.
    pub fn terminate(&mut self) -> ExitStatus {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
        wait_for("the server to stop", || self.child.try_wait().unwrap())
    }

    /// All that the server has printed.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Api {
    /// The same server, as the holder of another token.
    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.into(), ..self.clone() }
    }

    /// Sends a request with the admin token, unless `headers` has another. Fails if the server is gone.
    pub fn try_send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<Answer, ureq::Error> {
        let mut request =
            ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.base));
        if !headers.iter().any(|(name, _)| *name == "authorization") {
            request = request.header("authorization", format!("Bearer {}", self.token));
        }
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (head, mut body) = self.agent.run(request.body(body).unwrap())?.into_parts();
        let bytes = body.with_config().limit(1 << 30).read_to_vec()?;
        Ok(Answer { status: head.status.as_u16(), headers: head.headers, bytes })
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Answer {
        self.try_send(method, path, headers, body).unwrap()
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, &[], &[])
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, &[], body.to_string().as_bytes())
    }

    /// Sends these operations to the world `main`.
    pub fn edit(&self, ops: Value) -> Answer {
        self.post("/v1/worlds/main/edits", json!({ "ops": ops }))
    }

    /// The name of a block of the world `main`.
    pub fn block(&self, [x, y, z]: [i64; 3]) -> String {
        let voxel = self.get(&format!("/v1/worlds/main/voxels/{x}/{y}/{z}")).ok();
        voxel["block"].as_str().unwrap().into()
    }
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    /// The JSON of an answer that must be a success.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!((200..300).contains(&self.status), "{}: {}", self.status, self.text());
        serde_json::from_slice(&self.bytes).unwrap()
    }

    /// The detail of an answer that must be this problem.
    #[track_caller]
    pub fn problem(&self, status: u16, code: &str) -> String {
        assert_eq!(self.header("content-type"), "application/problem+json", "{}", self.text());
        let problem: Value = serde_json::from_slice(&self.bytes).unwrap();
        assert_eq!((self.status, &problem["code"]), (status, &json!(code)), "{problem}");
        problem["detail"].as_str().unwrap().into()
    }
}

/// The standard error of a process that must have failed by its own choice.
#[track_caller]
pub fn failure(output: Output) -> String {
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.code().is_some_and(|code| code != 0), "{}: {message}", output.status);
    message
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = poll() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}
