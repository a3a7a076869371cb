//! A TCP proxy that cuts connections at a chosen Kafka request.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::support::broker::Broker;
use crate::support::wait_until;

/// The requests of a transaction, by Kafka's API keys.
#[derive(Clone, Copy, Debug)]
pub enum Request {
    Produce = 0,
    EndTransaction = 26,
    CommitOffsets = 28,
}

#[derive(Clone, Copy, Debug)]
pub struct Cut {
    pub at: Request,
    /// The broker gets the request, and only its answer is lost.
    pub is_delivered: bool,
    /// For this long afterwards nothing passes on any connection.
    pub outage: Duration,
}

#[derive(Default)]
struct State {
    planned: Mutex<Option<Cut>>,
    out_until: Mutex<Option<Instant>>,
    ended_transactions: AtomicUsize,
    is_closed: AtomicBool,
}

impl State {
    fn is_out(&self) -> bool {
        self.out_until.lock().unwrap().is_some_and(|until| Instant::now() < until)
    }
}

pub struct Proxy {
    addresses: Vec<String>,
    state: Arc<State>,
}

impl Proxy {
    /// Stands before each of the cluster's brokers.
    pub fn start(cluster: &Broker) -> Proxy {
        let mut proxy = Proxy { addresses: Vec::new(), state: Arc::default() };
        for node in cluster.nodes() {
            let (address, broker) = (node.setting("PROXY_LISTEN"), node.setting("PROXY_TARGET").to_owned());
            let (listener, state) = (TcpListener::bind(address).unwrap(), proxy.state.clone());
            proxy.addresses.push(address.into());
            thread::spawn(move || {
                for client in listener.incoming().flatten().take_while(|_| !state.is_closed.load(Ordering::SeqCst)) {
                    let (state, broker) = (state.clone(), broker.clone());
                    thread::spawn(move || relay(&client, &broker, &state));
                }
            });
        }
        proxy
    }

    /// For `--brokers`.
    pub fn addresses(&self) -> String {
        self.addresses.join(",")
    }

    pub fn ended_transactions(&self) -> usize {
        self.state.ended_transactions.load(Ordering::SeqCst)
    }

    /// Plans the cut and calls `provoke`. Returns when the cut has been made and its outage is over.
    pub fn cut_after(&self, cut: Cut, provoke: impl FnOnce()) {
        *self.state.planned.lock().unwrap() = Some(cut);
        provoke();
        wait_until(&format!("a replica sends {:?}", cut.at), || self.state.planned.lock().unwrap().is_none());
        thread::sleep(cut.outage);
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.state.is_closed.store(true, Ordering::SeqCst);
        // This wakes the listeners.
        self.addresses.iter().for_each(|address| drop(TcpStream::connect(address)));
    }
}

fn relay(client: &TcpStream, broker: &str, state: &State) -> io::Result<()> {
    let broker = &TcpStream::connect(broker)?;
    client.set_nodelay(true)?;
    broker.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| {
            let _ = io::copy(&mut &*broker, &mut &*client);
            let _ = client.shutdown(Shutdown::Both);
        });
        let result = relay_requests(client, broker, state);
        let _ = client.shutdown(Shutdown::Both);
        let _ = broker.shutdown(Shutdown::Both);
        result
    })
}

fn relay_requests(mut client: &TcpStream, mut broker: &TcpStream, state: &State) -> io::Result<()> {
    loop {
        let mut size = [0; 4];
        client.read_exact(&mut size)?;
        let mut request = size.to_vec();
        request.resize(4 + u32::from_be_bytes(size) as usize, 0);
        client.read_exact(&mut request[4..])?;
        if state.is_out() {
            return Ok(());
        }
        let api_key = u16::from_be_bytes([request[4], request[5]]);
        let cut = state.planned.lock().unwrap().take_if(|cut| cut.at as u16 == api_key);
        state.ended_transactions.fetch_add((api_key == Request::EndTransaction as u16).into(), Ordering::SeqCst);
        let Some(cut) = cut else {
            broker.write_all(&request)?;
            continue;
        };
        *state.out_until.lock().unwrap() = Some(Instant::now() + cut.outage);
        client.shutdown(Shutdown::Both)?;
        if cut.is_delivered {
            broker.write_all(&request)?;
            // A broker drops what it has not read of a closed connection.
            thread::sleep(Duration::from_millis(500));
        }
        return Ok(());
    }
}
