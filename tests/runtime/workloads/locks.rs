// `locks mutex|writer|reader`: one thread waits while another holds a lock in `audit` and `post`.
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::{channel, Sender};
use std::sync::{Mutex, RwLock};
use std::time::Instant;

const N_ROUNDS: u64 = 40;

static LEDGER: Mutex<()> = Mutex::new(());
static TABLE: RwLock<()> = RwLock::new(());
static RELEASED_US: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
fn with_lock(kind: &str, action: impl FnOnce()) {
    let _mutex = (kind == "mutex").then(|| LEDGER.lock());
    let _writer = (kind == "writer").then(|| TABLE.write());
    let _reader = (kind == "reader").then(|| TABLE.read());
    action();
}

fn now_us(start: Instant) -> u64 {
    start.elapsed().as_micros() as u64
}

#[inline(always)]
fn work(start: Instant, us: u64) {
    let end_us = now_us(start) + us;
    while now_us(start) < end_us {}
}

#[inline(always)]
fn hold(kind: &str, is_held: &Sender<()>, start: Instant, us: u64) {
    with_lock(kind, || {
        is_held.send(()).unwrap();
        work(start, us);
        RELEASED_US.store(now_us(start), SeqCst);
    });
}

#[inline(never)]
fn audit(kind: &str, is_held: &Sender<()>, start: Instant, us: u64) {
    hold(kind, is_held, start, 3 * us);
}

#[inline(never)]
fn post(kind: &str, is_held: &Sender<()>, start: Instant, us: u64) {
    hold(kind, is_held, start, us);
}

#[inline(never)]
fn unlocked_work(start: Instant, us: u64) {
    work(start, us);
}

fn main() {
    let kind = std::env::args().nth(1).unwrap();
    let opposite = match kind.as_str() {
        "writer" => "reader",
        "reader" => "writer",
        _ => "mutex",
    };
    let start = Instant::now();
    let (is_held, await_held) = channel();
    let (has_waited, await_waited) = channel();
    let waiter = std::thread::spawn(move || {
        let mut waited_us = [0, 0];
        for i in 0..2 * N_ROUNDS as usize {
            await_held.recv().unwrap();
            let start_us = now_us(start);
            with_lock(opposite, || {
                waited_us[i % 2] += RELEASED_US.load(SeqCst).saturating_sub(start_us)
            });
            has_waited.send(()).unwrap();
        }
        println!("audit {}\npost {}", waited_us[0], waited_us[1]);
    });

    for round in 0..N_ROUNDS {
        let us = 2500 + round * 617 % 1000;
        audit(&kind, &is_held, start, us);
        await_waited.recv().unwrap();
        unlocked_work(start, us);
        post(&kind, &is_held, start, us);
        await_waited.recv().unwrap();
    }
    waiter.join().unwrap();
}
