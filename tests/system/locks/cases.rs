// Threads that all get stuck. The comment on a line that waits names its lock.
use std::sync::{Arc, Condvar, Mutex, RwLock};
use std::{fs, process, thread, time::Duration};

static LEDGER: Mutex<u64> = Mutex::new(0);

#[derive(Default)]
struct Bank {
    name: String,
    accounts: Mutex<Vec<u64>>,
    rates: RwLock<u64>,
    limits: RwLock<u32>,
    open: Mutex<bool>,
    opened: Condvar,
    audit: Mutex<u16>,
}

#[derive(Default)]
struct Totals(u64);

#[inline(never)]
fn post() {
    *LEDGER.lock().unwrap() += 1; // LEDGER
}

#[inline(never)]
fn deposit(bank: &Bank) {
    bank.accounts.lock().unwrap().push(1); // struct program::Bank.accounts
}

#[inline(never)]
fn quote(bank: &Bank) -> u64 {
    *bank.rates.read().unwrap() + bank.name.len() as u64 // struct program::Bank.rates
}

#[inline(never)]
fn raise(bank: &Bank) {
    *bank.limits.write().unwrap() += 1; // struct program::Bank.limits
}

#[inline(never)]
fn queue_up(bank: &Bank) {
    let mut open = bank.open.lock().unwrap();
    while !*open {
        open = bank.opened.wait(open).unwrap(); // struct program::Bank.opened
    }
}

#[inline(never)]
fn add_up(totals: Arc<Mutex<Totals>>) {
    totals.lock().unwrap().0 += 1; // Mutex<program::Totals>
}

fn count_awake() -> usize {
    let tasks = fs::read_dir("/proc/self/task").unwrap();
    tasks
        .filter(|task| !fs::read_to_string(task.as_ref().unwrap().path().join("stat")).unwrap().contains(") S "))
        .count()
}

fn main() {
    let bank = Arc::new(Bank::default());
    let totals = Arc::new(Mutex::new(Totals::default()));
    let _held = (LEDGER.lock(), bank.accounts.lock(), bank.rates.write(), bank.limits.read());
    let _more = (bank.audit.lock(), totals.lock());
    let cases: [fn(&Bank); 4] = [deposit, |bank| assert!(quote(bank) > 0), raise, queue_up];

    for case in cases {
        let bank = bank.clone();
        thread::spawn(move || case(&bank));
    }
    let (audited, shared) = (bank.clone(), totals.clone());
    thread::spawn(move || {
        *audited.audit.lock().unwrap() += 1; // struct program::Bank.audit
    });
    thread::spawn(move || add_up(shared));
    thread::spawn(post);
    while count_awake() > 1 {
        thread::sleep(Duration::from_millis(1));
    }
    thread::sleep(Duration::from_millis(300));
    process::exit(0);
}
