//! A release server whose answer the test chooses, and can hold back.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub enum Answer {
    /// Nothing, until the test chooses another answer. A hook that waited for the download would never return.
    Held,
    Whole(Vec<u8>),
    Cut(Vec<u8>),
    NotFound,
}

pub struct Mirror {
    pub url: String,
    answer: Arc<Mutex<Answer>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mirror {
    pub fn start() -> Mirror {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Mirror { url, answer: Arc::new(Mutex::new(Answer::Held)), requests: Arc::default() };
        let answer = server.answer.clone();
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                requests.lock().unwrap().push(head[0].split(' ').nth(1).unwrap().to_owned());
                let chosen = || match answer.lock().unwrap().clone() {
                    Answer::Held => None,
                    Answer::Whole(body) => Some(("200 OK", body.len(), body)),
                    Answer::Cut(body) => Some(("200 OK", body.len(), body[..body.len() / 2].to_vec())),
                    Answer::NotFound => Some(("404 Not Found", 0, Vec::new())),
                };
                let (status, length, body) = super::eventually("the test chose an answer", chosen);
                write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n").unwrap();
                stream.write_all(&body).unwrap();
            }
        });
        server
    }

    pub fn answer(&self, answer: Answer) {
        *self.answer.lock().unwrap() = answer;
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// Puts what a download needs on the scratch PATH.
pub fn link_download_tools(world: &super::World) {
    let wanted = &["curl", "tar", "gzip", "sha256sum", "shasum", "date", "find", "timeout", "setsid", "nohup", "sync"];
    for (name, program) in wanted.iter().filter_map(|name| Some((name, which::which(name).ok()?))) {
        let link = world.scratch("bin").join(name);
        if !link.exists() {
            std::os::unix::fs::symlink(program, link).unwrap();
        }
    }
}
