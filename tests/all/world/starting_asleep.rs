//! A body can start asleep.

use rockfall::{Backend, Edit, Joint, Settings, World};

use crate::support::*;

on_every_backend!(it_hangs_until_it_is_struck, a_stack_sleeps_until_one_of_it_is_woken);

fn it_hangs_until_it_is_struck(backend: Backend) {
    let mut world = World::new(Settings::default().backend(backend)).unwrap();
    let apples = [0.0, 2.0].map(|x| world.add(ball([x, 0.0, 0.0]).asleep(true)).unwrap());
    world.add_joint(Joint::ball(apples[0], apples[1]).anchor([1.0, 0.0, 0.0])).unwrap();
    assert!(world.body(apples[0]).unwrap().is_asleep());
    let mut world = World::restore(&world.save().unwrap(), |_| {}).unwrap();
    world.run(0.2);
    assert_eq!((world.place(apples[1]).y, world.counts().awake), (0.0, 0));

    let stone = world.add(ball([0.0, 1.5, 0.0])).unwrap();
    world.run(0.6);
    assert!(world.velocity(apples[1]).y < -1.0);
    world.edit_body(stone, |body| body.at([9.0, 0.0, 0.0]).asleep(true)).unwrap();
    world.run(0.2);
    assert_eq!(world.place(stone).y, 0.0);
    world.edit_body(stone, |body| body.mass(1.0)).unwrap();
    world.run(0.2);
    assert_near(world.velocity(stone).y, -0.2 * G, 1e-4);
}

fn a_stack_sleeps_until_one_of_it_is_woken(backend: Backend) {
    let mut world = World::new(Settings::default().backend(backend)).unwrap();
    world.add(floor()).unwrap();
    // The upper cube's mass centre is past the edge of the lower one.
    let mut stack = |x: f32, asleep: bool| {
        let cubes = [cube([x, 0.5, 0.0]).asleep(asleep), cube([x + 0.7, 1.5, 0.0]).asleep(true)];
        world.add_all(cubes).unwrap()
    };
    let (still, mixed) = (stack(0.0, true), stack(9.0, false));
    world.run(0.8);
    assert_eq!(world.place(still[1]).y, 1.5);
    assert!(world.place(mixed[1]).y < 1.3);
    world.edit(still[0], Edit::Wake).unwrap();
    world.run(0.8);
    assert!(world.place(still[1]).y < 1.3);
}

#[test]
fn it_needs_sleep_and_stillness() {
    let mut world = world_with(Backend::Cpu, |_| {});
    let apple = ball([0.0; 3]).asleep(true);
    let refusal = world.add(apple.clone().velocity([1.0, 0.0, 0.0])).unwrap_err().to_string();
    assert!(refusal.contains("asleep"), "{refusal}");
    let apple = world.add(apple).unwrap();
    world.run(0.1);
    assert_near(world.velocity(apple).y, -0.1 * G, 1e-4);
}
